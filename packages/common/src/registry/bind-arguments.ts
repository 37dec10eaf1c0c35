import * as z from 'zod';
import { BrineError } from '../errors/error.ts';
import { remembered } from '../values/remember.ts';
import { str } from '../values/repr.ts';
import { takes } from '../values/schema-types.ts';
import { anyValue, describeIssue } from '../values/schemas.ts';
import { Dict, truthy, type Value } from '../values/value.ts';

/** A function's or state's arguments, in their positional order. */
export type Parameters = Readonly<Record<string, z.ZodType>>;
export type Arguments<P extends Parameters> = { [Name in keyof P]: z.output<P[Name]> };

/** The arguments do not fit the parameters. */
export class BadArguments extends BrineError {}

const NOT_SUPPORTED = 'Brine does not support this argument';

/** Takes the remaining positional arguments, as Python's `*args`. Later ones are keywords only. */
export const restArguments = takes('any values', z.custom<Value[]>());

/** Takes the keywords that no parameter has, as Python's `**kwargs`. */
export const otherKeywords = takes('any keywords', z.custom<Dict>());

/** An argument of Salt's that cannot change the result. Giving it draws one warning. */
export const noEffect = anyValue.optional();

/** An argument of Salt's that Brine lacks. Any value but an empty or false one is an error. */
export const unsupported = anyValue.refine((value) => !truthy(value), NOT_SUPPORTED).optional();

export type Role = 'value' | 'rest' | 'keywords' | 'ineffective' | 'refused';

const ROLES = new Map<unknown, Role>([
  [restArguments.def, 'rest'],
  [otherKeywords.def, 'keywords'],
  [noEffect.def, 'ineffective'],
  [unsupported.def, 'refused'],
]);

/** Which of the four above a parameter is, if any. The copy that `.describe()` makes has the same `def`. */
export const roleOf = (schema: z.ZodType | undefined): Role => ROLES.get(schema?.def) ?? 'value';

export interface Bound<P extends Parameters> {
  readonly values: Arguments<P>;
  /** Keywords that nothing took. */
  readonly unknown: string[];
  /** The `noEffect` arguments that were given. */
  readonly ineffective: string[];
}

function parseOne(name: string, schema: z.ZodType, value: Value | undefined): unknown {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  // Trees pass None to mean "not given".
  if (value === null) return parseOne(name, schema, undefined);
  if (value === undefined) throw new BadArguments(`the argument '${name}' is missing`);
  throw new BadArguments(`${name}: ${describeIssue(parsed.error)}`);
}

interface Slot {
  readonly name: string;
  readonly schema: z.ZodType;
  readonly role: Role;
  /** Whether `defaults` has what it makes of no argument. */
  hasDefault: boolean;
}

/** A state may have sixty parameters and be given five, so the rest are worked out only once. */
interface Layout {
  readonly slots: readonly Slot[];
  /** Those that cannot be changed, and so can be shared. */
  readonly defaults: Record<string, unknown>;
}

const layouts = new WeakMap<Parameters, Layout>();

function layOut(parameters: Parameters): Layout {
  const slots = Object.entries(parameters).map(([name, schema]) => ({
    name,
    schema,
    role: roleOf(schema),
    hasDefault: false,
  }));
  return { slots, defaults: Object.fromEntries(slots.map(({ name }) => [name, undefined])) };
}

export function bindArguments<P extends Parameters>(
  parameters: P,
  args: readonly Value[],
  kwargs: Dict,
): Bound<P> {
  const { slots, defaults } = remembered(layouts, parameters, () => layOut(parameters));
  const values = { ...defaults };
  const ineffective: string[] = [];
  // Most calls have no keywords, and so need no copy of them.
  let others = kwargs.size > 0 ? new Dict(kwargs) : undefined;
  let taken = 0;
  let takesOthers = false;
  for (const slot of slots) {
    const { name, schema, role } = slot;
    if (role === 'rest') {
      values[name] = args.slice(taken);
      taken = args.length;
    } else if (role === 'keywords') {
      values[name] = others ??= new Dict();
      takesOthers = true;
    } else {
      let value = others?.get(name);
      if (value !== undefined) others?.delete(name);
      if (taken < args.length) {
        if (value !== undefined) throw new BadArguments(`'${name}' was given twice`);
        value = args[taken++];
      }
      if (value === undefined && slot.hasDefault) continue;
      if (role === 'ineffective' && value !== undefined && value !== null) ineffective.push(name);
      const parsed = (values[name] = parseOne(name, schema, value));
      if (value !== undefined || (typeof parsed === 'object' && parsed !== null)) continue;
      defaults[name] = parsed;
      slot.hasDefault = true;
    }
  }
  if (taken < args.length) {
    throw new BadArguments(`it takes ${taken} positional arguments, but got ${args.length}`);
  }
  const unknown = takesOthers || !others ? [] : Array.from(others.keys(), str);
  return { values: values as Arguments<P>, unknown, ineffective };
}
