import { warnOnce } from '@brine/common/log/log.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { merge as mergeBy, strategyNamed } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';
import { octalMode } from '../host/files/parameters.ts';
import { modeText } from '../host/files/status.ts';

const omit = flag.default(false);
const omissions = { omit_opts: omit, omit_grains: omit, omit_pillar: omit, omit_master: omit };

/** Built-in defaults of settings. */
const STANDARD = dict({ 'hosts.file': '/etc/hosts', 'aliases.file': '/etc/aliases' });

/** Where a setting is looked for, in order. Grains and pillar are fetched only when reached. */
async function* layers(
  { opts, grains, pillar }: Context,
  omitted: Partial<Record<keyof typeof omissions, boolean>>,
  topKey: string | undefined,
): AsyncGenerator<Dict> {
  // In Salt, `opts` also holds the grains and the pillar, so `grains:os` is a valid key.
  const whole = topKey === 'grains' ? grains : topKey === 'pillar' ? pillar : undefined;
  if (!omitted.omit_opts) yield whole ? new Dict([[topKey ?? '', await whole.current()]]) : opts;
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
    merge: scalarText.optional(),
    omit_opts: omit,
    omit_pillar: omit,
    omit_master: omit,
    omit_grains: omit,
  },
  effect: 'pure',
  async run(args, context) {
    const { merge: strategy, key, delimiter } = args;
    let merged = new Dict();
    for await (const layer of layers(context, args, str(key).split(delimiter)[0])) {
      if (strategy) {
        const named = strategyNamed(strategy, (text) => warnOnce(context.log, text));
        merged = mergeBy(layer, merged, named, { lists: context.config.pillar_merge_lists });
      }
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
    for await (const layer of args.omit_all ? [] : layers(context, args, args.value)) {
      if (!args.wildcard && layer.has(args.value)) return layer.get(args.value) ?? null;
      for (const [key, value] of args.wildcard ? layer : []) {
        if (wanted(str(key)) && !all.has(key)) all.set(key, value);
      }
    }
    if (!args.wildcard && STANDARD.has(args.value)) return STANDARD.get(args.value) ?? null;
    return all.size > 0 ? all : (args.default ?? (args.wildcard ? all : ''));
  },
});

export const items = defineFunction({
  summary: "The minion's whole config.",
  args: {},
  effect: 'pure',
  run: (_, { opts }): Value => opts,
});

/** Lists join and mappings gain keys; otherwise the first wins. */
function joined(first: Value, next: Value): Value {
  if (first instanceof Dict && next instanceof Dict) return new Dict([...next, ...first]);
  return Array.isArray(first) && Array.isArray(next) ? [...first, ...next] : (first ?? next);
}

export const merge = defineFunction({
  summary:
    "One top-level key from the config, pillar's `master` and pillar, with lists and mappings joined.",
  args: {
    value: scalarText,
    default: anyValue.default(''),
    omit_opts: omit,
    omit_master: omit,
    omit_pillar: omit,
  },
  effect: 'pure',
  async run(args, context) {
    const pillar = await context.pillar.current();
    const sources = [
      !args.omit_opts && context.opts,
      !args.omit_master && pillar.get('master'),
      !args.omit_pillar && pillar,
    ].filter((source) => source instanceof Dict);
    const found = sources.map((source) => source.get(args.value) ?? null).reduce(joined, null);
    return found ?? STANDARD.get(args.value) ?? args.default;
  },
});

export const dot_vals = defineFunction({
  summary:
    "The settings of the config, and of pillar's `master`, whose names start with `value` and a dot.",
  args: { value: scalarText },
  effect: 'pure',
  async run({ value }, { opts, pillar }) {
    const master = (await pillar.current()).get('master');
    const all = [...(master instanceof Dict ? master : []), ...opts];
    return new Dict(all.filter(([key]) => str(key).startsWith(`${value}.`)));
  },
});

export const backup_mode = defineFunction({
  summary: "`backup`, or else the config's `backup_mode`.",
  args: { backup: scalarText.default('') },
  effect: 'pure',
  run: ({ backup }, { config }) => backup || config.backup_mode,
});

export const manage_mode = defineFunction({
  summary: 'A file mode as four octal digits.',
  args: { mode: octalMode.nullable() },
  effect: 'pure',
  run: ({ mode }) => (mode === null ? null : modeText(mode)),
});
