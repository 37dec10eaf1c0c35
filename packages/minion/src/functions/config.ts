import { isSdbAddress } from '@brine/common/config/addresses.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { merge as mergeBy, strategyNamed } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';
import { octalMode } from '../host/files/parameters.ts';
import { modeText } from '../host/files/status.ts';

export const moduleDoc: ModuleDoc = {
  summary: "Look up a setting in the minion's config, its grains and its pillar with one call.",
  example: `
brine '*' config.get mine_interval
brine '*' config.get app:port default=8080`,
};

const omit = flag.default(false);
const omissions = {
  omit_opts: omit.describe("Do not look in the minion's config."),
  omit_grains: omit.describe('Do not look in the grains.'),
  omit_pillar: omit.describe('Do not look in pillar, except under its key `master`.'),
  omit_master: omit.describe('Do not look under the pillar key `master`.'),
};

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

/** The config's own addresses were looked up at start, so this one is from the grains or pillar. */
async function resolved(found: Value, context: Context): Promise<Value> {
  if (!isSdbAddress(found)) return found;
  if (context.onMaster) {
    throw new BrineError(
      'the master does not look up an sdb:// address from grains or pillar, since a minion may have chosen it',
    );
  }
  return (await import('../secrets/sdb/index.ts')).sdbGet(context, found);
}

export const get = defineFunction({
  summary:
    "Return a setting from the first place that has it: the minion's config, the grains, pillar, or the mapping under the pillar key `master`. If it is an `sdb://` address, the result is the value at that address.",
  args: {
    key: takes(
      'text',
      anyValue.describe('The setting to look up. `app:port` means the key `port` inside `app`.'),
    ),
    default: anyValue.default('').describe('The value to return if no place has the setting.'),
    delimiter: scalarText.default(':').describe('The text that separates the levels of `key`.'),
    merge: scalarText
      .optional()
      .describe(
        'Merge all four places by this strategy, such as `recurse` or `overwrite`, and look in the result. Where they conflict, the earlier place wins.',
      ),
    omit_opts: omissions.omit_opts,
    omit_pillar: omissions.omit_pillar,
    omit_master: omissions.omit_master,
    omit_grains: omissions.omit_grains,
  },
  differences: [
    '`merge` changes nothing that later calls read. In Salt it also changes the pillar.',
    'An `sdb://` address that cannot be looked up is an error, as is one from grains or pillar within a pillar file, reactor file or orchestration. Salt returns the first, and looks up the second on the master.',
    'If the search reaches a pillar that has errors, the call fails. Salt answers from the incomplete pillar, and exits with 0.',
  ],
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
      if (found !== undefined) return resolved(found, context);
    }
    const found = traverse(merged, key, delimiter);
    return found === undefined ? args.default : resolved(found, context);
  },
});

export const option = defineFunction({
  summary:
    'Return one top-level setting, from the same places as `config.get`. It does not look inside mappings.',
  args: {
    value: scalarText.describe('The name of the setting, such as `hosts.file`.'),
    default: anyValue
      .default(null)
      .describe(
        'The value to return if no place has the setting. Without it, that is empty text, or an empty mapping with `wildcard`.',
      ),
    ...omissions,
    omit_all: omit.describe(
      'Look in none of the four places, which leaves only the built-in values of `hosts.file` and `aliases.file`.',
    ),
    wildcard: flag
      .default(false)
      .describe('Read `value` as a glob, and return a mapping of all the settings that match it.'),
  },
  differences: [
    'Only `hosts.file` and `aliases.file` have built-in values. Salt also has them for Mongo, Redis, Solr, LDAP and others.',
  ],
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
  summary: "Return the minion's whole config, as a mapping.",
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
    "Return one top-level setting, combined from the minion's config, the pillar key `master` and pillar. Lists are joined and mappings gain keys. Otherwise the first of those places wins.",
  args: {
    value: scalarText.describe('The name of the setting to combine.'),
    default: anyValue.default('').describe('The value to return if no place has the setting.'),
    omit_opts: omissions.omit_opts,
    omit_master: omissions.omit_master,
    omit_pillar: omissions.omit_pillar,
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
    "Return the settings whose names have a given prefix, from the minion's config and the pillar key `master`.",
  args: {
    value: scalarText.describe(
      'The prefix without its dot. `postgres` finds `postgres.host` and `postgres.port`.',
    ),
  },
  effect: 'pure',
  async run({ value }, { opts, pillar }) {
    const master = (await pillar.current()).get('master');
    const all = [...(master instanceof Dict ? master : []), ...opts];
    return new Dict(all.filter(([key]) => str(key).startsWith(`${value}.`)));
  },
});

export const backup_mode = defineFunction({
  summary: 'Return the way to back up files: the one given, or else the setting `backup_mode`.',
  args: {
    backup: scalarText
      .default('')
      .describe('A way to use in place of the setting, such as `minion`.'),
  },
  effect: 'pure',
  run: ({ backup }, { config }) => backup || config.backup_mode,
});

export const manage_mode = defineFunction({
  summary: 'Return a file mode as four octal digits, such as `0644` for `644`.',
  args: {
    mode: takes(
      'a mode or None',
      octalMode
        .nullable()
        .describe('The octal mode, as text or a number. For None the result is None.'),
    ),
  },
  effect: 'pure',
  run: ({ mode }) => (mode === null ? null : modeText(mode)),
});
