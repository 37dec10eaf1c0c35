import * as z from 'zod';
import { globMatcher } from '@brine/common/text/glob.ts';
import { merge } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../api/context.ts';
import { defineFunction } from '../api/define-function.ts';

const omit = flag.default(false);
const omissions = { omit_opts: omit, omit_grains: omit, omit_pillar: omit, omit_master: omit };

/** Where a setting is looked for, in order. Grains and pillar are fetched only when reached. */
async function* layers(
  { opts, grains, pillar }: Context,
  omitted: Partial<Record<keyof typeof omissions, boolean>>,
): AsyncGenerator<Dict> {
  if (!omitted.omit_opts) yield opts;
  if (!omitted.omit_grains) yield await grains.current();
  if (!omitted.omit_pillar) yield await pillar.current();
  const master = omitted.omit_master ? undefined : (await pillar.current()).get('master');
  if (master instanceof Dict) yield master;
}

export const get = defineFunction({
  summary: 'A setting from the config, else the grains, else pillar. `a:b` looks inside `a`.',
  args: {
    key: anyValue,
    default: anyValue.default(''),
    delimiter: scalarText.default(':'),
    merge: z.enum(['recurse', 'overwrite']).optional(),
    omit_opts: omit,
    omit_pillar: omit,
    omit_master: omit,
    omit_grains: omit,
  },
  effect: 'pure',
  async run(args, context) {
    const { merge: strategy, key, delimiter } = args;
    let merged = new Dict();
    for await (const layer of layers(context, args)) {
      const lists = context.config.pillar_merge_lists;
      if (strategy) merged = merge(layer, merged, strategy, { lists });
      const found = strategy ? undefined : traverse(layer, key, delimiter);
      if (found !== undefined) return found;
    }
    const found = traverse(merged, key, delimiter);
    return found === undefined ? args.default : found;
  },
});

export const option = defineFunction({
  summary: 'Like `config.get`, for one top-level key, or with `wildcard` all that match a glob.',
  args: {
    value: scalarText,
    default: anyValue.default(null),
    ...omissions,
    omit_all: omit,
    wildcard: flag.default(false),
  },
  effect: 'pure',
  async run(args, context) {
    const wanted = globMatcher(args.value);
    const all = new Dict();
    for await (const layer of args.omit_all ? [] : layers(context, args)) {
      if (!args.wildcard && layer.has(args.value)) return layer.get(args.value) ?? null;
      for (const [key, value] of args.wildcard ? layer : []) {
        if (wanted(str(key)) && !all.has(key)) all.set(key, value);
      }
    }
    return all.size > 0 ? all : (args.default ?? (args.wildcard ? all : ''));
  },
});

export const items = defineFunction({
  summary: "The minion's whole config.",
  args: {},
  effect: 'pure',
  run: (_, { opts }): Value => opts,
});
