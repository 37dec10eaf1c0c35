import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { str } from '../values/repr.ts';
import type { Dict, Value } from '../values/value.ts';
import type { CallingFrame } from './calling-frame.ts';

/** A filter, test, method or global function. `self` is the value before the `|`, `is` or dot. */
export type Builtin<Self = Value, Result = Value> = (
  self: Self,
  args: Value[],
  kwargs: Dict | undefined,
  frame: CallingFrame,
  at?: number,
) => Result;

export type Builtins<Self = Value, Result = Value> = Readonly<
  Record<string, Builtin<Self, Result>>
>;

function bind(signature: string, args: Value[], kwargs: Dict | undefined): Value[] {
  const names = signature.replaceAll('?', '').split(' ').filter(Boolean);
  const takes = names.length > 0 ? `the arguments are ${names.join(', ')}` : 'it takes none';
  if (args.length > names.length) throw new BrineError(`too many arguments: ${takes}`);
  // An argument that is left out stays a hole, for which the function's own default stands.
  const bound = args.slice();
  for (const [key, value] of kwargs ?? []) {
    const name = str(key);
    const position = names.indexOf(name);
    if (position < 0) {
      throw new BrineError(`no argument '${name}'${didYouMean(name, names) || `: ${takes}`}`);
    }
    if (position < args.length) throw new BrineError(`the argument '${name}' is given twice`);
    bound[position] = value;
  }
  const missing = names.find((name, i) => !(i in bound) && !signature.includes(`${name}?`));
  if (missing) throw new BrineError(`the argument '${missing}' is missing`);
  return bound;
}

/**
 * A builtin that binds its arguments as Python does. `signature` names those after `self`, with `?`
 * on the optional ones: `'old new count?'`. `run` has the calling frame as `this`.
 */
export function define<Self = Value, Result = Value>(
  signature: string,
  run: (this: CallingFrame, self: Self, ...args: Value[]) => NoInfer<Result>,
): Builtin<Self, Result> {
  const names = signature === '' ? [] : signature.split(' ');
  const required = names.filter((name) => !name.endsWith('?')).length;
  return (self, args, kwargs, frame) => {
    const fits = !kwargs && args.length >= required && args.length <= names.length;
    return run.call(frame, self, ...(fits ? args : bind(signature, args, kwargs)));
  };
}

/** A builtin that takes any number of positional arguments, and the keywords of `signature`. */
export function variadic<Self = Value>(
  signature: string,
  run: (this: CallingFrame, values: [Self, ...Value[]], ...keywords: Value[]) => Value,
): Builtin<Self> {
  return (self, args, kwargs, frame) =>
    run.call(frame, [self, ...args], ...bind(signature, [], kwargs));
}
