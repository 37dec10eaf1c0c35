// What a schema takes, in the words of the manual.
import * as z from 'zod';

type Schema = z.core.$ZodType;
/** One for each form that a value may have. Undefined stands for a form that has no name. */
type Forms = readonly (string | undefined)[];
type Label = string | (() => Forms);

const labels = new WeakMap<Schema, Label>();

/** Names what `schema` takes, where its form does not show that, as in `takes('a mode', …)`. */
export function takes<S extends Schema>(label: Label, schema: S): S {
  labels.set(schema, label);
  return schema;
}

/** `.describe()` and `.refine()` make a copy, which remembers its origin. */
function labelOf(schema: Schema | undefined): Label | undefined {
  return schema && (labels.get(schema) ?? labelOf(schema._zod.parent));
}

function word(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value === null ? 'None' : value === '' ? 'empty text' : `\`${value as string}\``;
}

const PLAIN: Readonly<Partial<Record<string, string>>> = {
  string: 'text',
  null: 'None',
  array: 'list',
  tuple: 'list',
  map: 'mapping',
  object: 'mapping',
  record: 'mapping',
};

export function formsOf(schema: Schema): Forms {
  const label = labelOf(schema);
  if (label !== undefined) return typeof label === 'string' ? [label] : label();
  const { def } = schema._zod;
  if ('innerType' in def) return formsOf(def.innerType as Schema);
  // The first half of `z.preprocess` only tidies the input.
  if (schema instanceof z.ZodPipe)
    return formsOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(formsOf);
  if (schema instanceof z.ZodEnum) return schema.options.map(word);
  if (schema instanceof z.ZodLiteral) return [...schema.values].map(word);
  if (schema instanceof z.ZodBoolean) return [true, false].map(word);
  if (schema instanceof z.ZodNumber) return [schema.isInt ? 'whole number' : 'number'];
  return [PLAIN[def.type]];
}

/** Undefined for a schema whose form shows nothing, such as `z.custom`, unless `takes` has named it. */
export function typeOf(schema: Schema): string | undefined {
  const forms = [...new Set(formsOf(schema))];
  if (forms.includes(undefined)) return undefined;
  const last = forms.pop();
  return forms.length > 0 ? `${forms.join(', ')} or ${last}` : last;
}

/** The sentence of `.describe()`, also if `.optional()` or `.default()` came after it. */
export function meaningOf(schema: Schema): string | undefined {
  const { def } = schema._zod;
  const own = z.globalRegistry.get(schema)?.description;
  return own ?? ('innerType' in def ? meaningOf(def.innerType as Schema) : undefined);
}
