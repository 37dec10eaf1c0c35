import { BrineError } from '../../errors/error.ts';
import { hasSecrets, keepSecretsMadeFrom } from '../../log/secrets.ts';
import type { CallingFrame } from '../../python/calling-frame.ts';
import { Generator } from '../../python/collections.ts';
import { asText } from '../../python/expect.ts';
import { iterate } from '../../python/sequences.ts';
import { type Builtin, type Builtins, define } from '../../python/signature.ts';
import { Undefined } from '../../python/undefined.ts';
import { Dict, truthy, type Value } from '../../values/value.ts';

export type Reader = (value: Value) => Value;

/** Reads a path such as `user.groups.0` from each value. With no path it gives the value. */
export function pathReader(path: Value, frame: CallingFrame, fallback: Value = null): Reader {
  if (path === null) return (value) => value;
  const steps =
    typeof path === 'string'
      ? path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step))
      : [path];
  const descend = (value: Value, step: Value): Value => {
    const found = frame.item(value, step);
    return fallback !== null && found instanceof Undefined ? fallback : found;
  };
  return (value) => steps.reduce(descend, value);
}

/** Anything false counts as empty here, None included. */
function* each(items: Value, visit: (item: Value) => Value | undefined): Iterable<Value> {
  if (!truthy(items)) return;
  for (const one of iterate(items)) {
    const result = visit(one);
    if (result !== undefined) yield result;
  }
}

const mapAttribute = define('attribute default?', function (items, path, fallback = null) {
  return new Generator(each(items, pathReader(path, this, fallback)));
});

/** The filters that take the name of another filter, or of a test. */
export function selectionFilters(
  findFilter: (name: string) => Builtin,
  findTest: (name: string) => Builtin<Value, boolean>,
): Builtins {
  const select =
    (keeps: boolean, byAttribute: boolean): Builtin =>
    (items, args, kwargs, frame) => {
      if (byAttribute && args.length === 0) throw new BrineError("the attribute's name is missing");
      const [path = null, name, ...rest] = byAttribute ? args : [null, ...args];
      const read = pathReader(path, frame);
      const passes = (value: Value): boolean =>
        name === undefined ? truthy(value) : findTest(asText(name))(value, rest, kwargs, frame);
      return new Generator(each(items, (one) => (passes(read(one)) === keeps ? one : undefined)));
    };
  return {
    select: select(true, false),
    reject: select(false, false),
    selectattr: select(true, true),
    rejectattr: select(false, true),
    map(items, [name, ...rest], kwargs, frame) {
      if (name === undefined) return mapAttribute(items, [], kwargs ?? new Dict(), frame);
      const apply = (one: Value): Value => {
        const made = findFilter(asText(name))(one, rest, kwargs, frame);
        // An instrument sees only `map`, whose items are not made yet.
        if (hasSecrets()) keepSecretsMadeFrom(one, rest, made);
        return made;
      };
      return new Generator(each(items, apply));
    },
  };
}
