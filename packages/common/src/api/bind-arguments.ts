import * as z from 'zod';
import { BrineError } from '../errors/error.ts';
import { remembered } from '../values/remember.ts';
import { str } from '../values/repr.ts';
import { anyValue, describeIssue, flag } from '../values/schemas.ts';
import { Dict, truthy, type Value } from '../values/value.ts';

/** A function's or state's arguments, in their positional order. */
export type Parameters = Readonly<Record<string, z.ZodType>>;
export type Arguments<P extends Parameters> = { [Name in keyof P]: z.output<P[Name]> };

/** The arguments do not fit the parameters. */
export class BadArguments extends BrineError {}

const NOT_SUPPORTED = 'Brine does not support this argument';

/** Takes the remaining positional arguments, as Python's `*args`. Later ones are keywords only. */
export const restArguments = z.custom<Value[]>();

/** Takes the keywords that no parameter has, as Python's `**kwargs`. */
export const otherKeywords = z.custom<Dict>();

/** An argument of Salt's that cannot change the result. Giving it draws one warning. */
export const noEffect = anyValue.optional();

/** An argument of Salt's that Brine lacks. Any value but an empty or false one is an error. */
export const unsupported = anyValue.refine((value) => !truthy(value), NOT_SUPPORTED).optional();

/** Like `unsupported`, for a flag that is on by default. */
export const alwaysOn = flag.refine((on) => on, `${NOT_SUPPORTED} being off`).optional();

export interface Bound<P extends Parameters> {
  readonly values: Arguments<P>;
  /** Keywords that nothing took. */
  readonly unknown: string[];
  /** The `noEffect` arguments that were given. */
  readonly ineffective: string[];
}

/** What each schema makes of no argument, where that cannot be changed and so can be shared. */
const defaults = new WeakMap<z.ZodType, unknown>();

function parseOne(name: string, schema: z.ZodType, value: Value | undefined): unknown {
  if (value === undefined && defaults.has(schema)) return defaults.get(schema);
  const parsed = schema.safeParse(value);
  if (parsed.success) {
    const isFixed = parsed.data === null || typeof parsed.data !== 'object';
    if (value === undefined && isFixed) defaults.set(schema, parsed.data);
    return parsed.data;
  }
  // Trees pass None to mean "not given".
  if (value === null) return parseOne(name, schema, undefined);
  if (value === undefined) throw new BadArguments(`the argument '${name}' is missing`);
  throw new BadArguments(`${name}: ${describeIssue(parsed.error)}`);
}

const listed = new WeakMap<Parameters, [string, z.ZodType][]>();

export function bindArguments<P extends Parameters>(
  parameters: P,
  args: readonly Value[],
  kwargs: Dict,
): Bound<P> {
  const values: Record<string, unknown> = {};
  const ineffective: string[] = [];
  // Most calls have no keywords, and so need no copy of them.
  let others = kwargs.size > 0 ? new Dict(kwargs) : undefined;
  let taken = 0;
  let takesOthers = false;
  for (const [name, schema] of remembered(listed, parameters, () => Object.entries(parameters))) {
    if (schema === restArguments) {
      values[name] = args.slice(taken);
      taken = args.length;
    } else if (schema === otherKeywords) {
      values[name] = others ??= new Dict();
      takesOthers = true;
    } else {
      const positional = taken < args.length;
      if (positional && others?.has(name)) throw new BadArguments(`'${name}' was given twice`);
      const value = positional ? args[taken++] : others?.get(name);
      others?.delete(name);
      if (schema === noEffect && value !== undefined && value !== null) ineffective.push(name);
      values[name] = parseOne(name, schema, value);
    }
  }
  if (taken < args.length) {
    throw new BadArguments(`it takes ${taken} positional arguments, but got ${args.length}`);
  }
  const unknown = takesOthers || !others ? [] : Array.from(others.keys(), str);
  return { values: values as Arguments<P>, unknown, ineffective };
}
