import { join } from 'node:path';
import * as z from 'zod';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { equals } from '@brine/common/values/compare.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, mapping, parseAs } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';
import type { FunctionTraits } from '../define/define-function.ts';
import { StoredMapping } from '../host/stored-mapping.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Keep values on the minion from one job to the next. Unlike grains, they are not sent to the master.',
  example: `
brine web1 data.update release v7
brine web1 data.get release`,
  differences: [
    "The values lie in the minion's data folder, so they outlast `saltutil.clear_cache`. Salt keeps them in its cache.",
    'Jobs that change values at the same time take turns, and a write that fails is an error. In Salt a change can be lost.',
  ],
};

export const traits: FunctionTraits = { changesMinion: true };

const storeOf = ({ config }: Context): StoredMapping =>
  new StoredMapping(join(config.data_dir, 'values', 'datastore'));

const scalar = anyValue.refine(
  (given) => !(given instanceof Dict || Array.isArray(given)),
  'expected text or a number',
);
const key = takes('text or a number', scalar.describe('The name of the value.'));
const fallback = anyValue.default(null).describe('The value to return if there is no such key.');

const reading = (summary: string, show: (values: Dict) => Value): FunctionDefinition =>
  defineFunction({
    summary,
    args: {},
    effect: 'reads-host',
    run: (_, context) => show(storeOf(context).read()),
  });

export const items = reading('Return all stored values, as a mapping.', (all) => all);
export { items as load };
export const keys = reading('Return a list of the stored keys.', (all) => [...all.keys()]);
export const values = reading('Return a list of the stored values.', (all) => [...all.values()]);

export const has_key = defineFunction({
  summary: 'Return whether a key is stored.',
  args: { key },
  effect: 'reads-host',
  run: (args, context) => storeOf(context).read().has(args.key),
});

export const get = defineFunction({
  summary: 'Return a stored value, or for a list of keys a list of values.',
  args: {
    key: takes(
      'text, a number or a list',
      z.union([z.array(scalar), scalar]).describe('The name of the value, or a list of names.'),
    ),
    default: fallback.describe(
      'The value to return if there is no such key. Without it, a list leaves such keys out.',
    ),
  },
  effect: 'reads-host',
  run(args, context) {
    const all = storeOf(context).read();
    const valueOf = (name: Value): Value =>
      all.has(name) ? (all.get(name) ?? null) : args.default;
    if (!Array.isArray(args.key)) return valueOf(args.key);
    return args.key.filter((name) => args.default !== null || all.has(name)).map(valueOf);
  },
});

export const update = defineFunction({
  summary: 'Store a value under a key, and return True.',
  args: { key, value: anyValue.describe('The value to store.') },
  effect: 'changes-host',
  async run(args, context) {
    await storeOf(context).update((all) => all.set(args.key, args.value));
    return true;
  },
});

export const cas = defineFunction({
  summary:
    'Compare and set: replace a stored value only if it is still the one that you expect. It returns whether it did.',
  args: {
    key,
    value: anyValue.describe('The value to store.'),
    old_value: anyValue.describe('The value that the key must have now.'),
  },
  effect: 'changes-host',
  run: (args, context) =>
    storeOf(context).update((all) => {
      const holds = all.has(args.key) && equals(all.get(args.key) ?? null, args.old_value);
      if (holds) all.set(args.key, args.value);
      return holds;
    }),
});

export const pop = defineFunction({
  summary: 'Remove a key, and return its value.',
  args: { key, default: fallback },
  effect: 'changes-host',
  run: (args, context) =>
    storeOf(context).update((all) => {
      const value = all.get(args.key) ?? null;
      return all.delete(args.key) ? value : args.default;
    }),
});

export const dump = defineFunction({
  summary: 'Replace all stored values, and return True.',
  args: {
    new_data: takes(
      'mapping',
      mapping.or(z.string()).describe('The new keys and values, such as `{release: v7}`.'),
    ),
  },
  differences: ['A mapping that is given as text is read as YAML. Salt reads it as Python.'],
  effect: 'changes-host',
  async run({ new_data }, context) {
    const given = typeof new_data === 'string' ? loadYaml(new_data, 'new_data') : new_data;
    await storeOf(context).replace(parseAs('new_data', mapping, given));
    return true;
  },
});

export const clear = defineFunction({
  summary: 'Remove all stored values, and return True.',
  args: {},
  effect: 'changes-host',
  async run(_, context) {
    await storeOf(context).replace(new Dict());
    return true;
  },
});
