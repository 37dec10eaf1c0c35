import * as z from 'zod';
import { BrineError } from '../errors/error.ts';
import { str } from './repr.ts';
import { formsOf, takes } from './schema-types.ts';
import { Dict, Float, isInteger, isValue, type Value } from './value.ts';

const WORDS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0', '', 'none'].map((word) => [word, false] as const),
]);

const isPrintable = (value: unknown): value is Value =>
  isValue(value) &&
  (isInteger(value) || value instanceof Float || ['string', 'boolean'].includes(typeof value));

export const anyValue = takes('any value', z.custom<Value>(isValue, 'expected a value'));

export const mapping = takes(
  'mapping',
  z.custom<Dict>((value) => value instanceof Dict, 'expected a mapping'),
);

export const list = takes('list', z.custom<Value[]>(Array.isArray, 'expected a list'));

/** Text, or a number or boolean as Python prints it, since YAML types whatever is unquoted. */
export const scalarText = takes(
  'text',
  z.custom<Value>(isPrintable, 'expected text').transform(str),
);

/** A boolean, also when quoted (`'yes'`, `'False'`) or given as 0, 1 or None. */
export const flag = z.preprocess(
  (value) =>
    value === null || isPrintable(value) ? (WORDS.get(str(value).toLowerCase()) ?? value) : value,
  z.boolean('expected True or False'),
);

function asNumber(value: unknown): unknown {
  if (value instanceof Float) return value.value;
  return typeof value === 'string' && /^\s*[-+]?\d+(\.\d+)?\s*$/.test(value)
    ? Number(value)
    : value;
}

/** An integer or a float, also when quoted, as a JavaScript number. */
export const numeric = z.preprocess(asNumber, z.number('expected a number'));

/** An integer, also when quoted. */
export const whole = z.preprocess(asNumber, z.int('expected a whole number'));

/** One item or a list of them, as a list. */
export function oneOrMany<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const schema = z.preprocess(
    (value): unknown => (Array.isArray(value) || value === undefined ? value : [value]),
    z.array(item, 'expected a value or a list'),
  );
  return takes(() => [...formsOf(item), 'a list of them'], schema);
}

function asObject(value: Dict): unknown {
  const object: Record<string, unknown> = {};
  value.forEach((item, key) => {
    // To assign this key would set the object's prototype.
    if (key === '__proto__') Object.defineProperty(object, key, { value: item, enumerable: true });
    else object[typeof key === 'string' ? key : str(key)] = item;
  });
  return object;
}

/** A mapping with known text keys, checked field by field. */
export function fields<T>(shape: z.ZodType<T>): z.ZodType<T> {
  return mapping.transform(asObject).pipe(shape);
}

/** `given` as `schema` has it. A fault is a `BrineError` that begins with `what`. */
export function parseAs<T>(what: string, schema: z.ZodType<T>, given: unknown): T {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new BrineError(`${what}: ${describeIssue(parsed.error)}`);
}

/** The first fault that zod found, as `path: what was expected`. */
export function describeIssue({ issues: [issue] }: z.ZodError): string {
  const path = issue?.path.map(String).join(':');
  return `${path ? `${path}: ` : ''}${issue?.message.replace(/^Invalid (input|option): /, '')}`;
}
