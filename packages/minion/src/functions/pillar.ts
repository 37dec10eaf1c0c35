import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { PillarRequest } from '@brine/common/pillar/request.ts';
import {
  restArguments,
  unsupported,
  type Arguments,
} from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { pillarRoots } from '@brine/common/trees/roots.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { merge } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { dict, Dict, truthy, typeName, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, Outcome } from '../define/define-function.ts';
import { errorsOf } from '../pillar/pillar.ts';
import { filterBy, filterOptions } from './filter-by.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Read pillar, the settings and secrets that the master compiles for each minion.',
  example: `
brine '*' pillar.get site:workers default=2
brine web1 pillar.items
brine web1 pillar.explain site:workers`,
  guide: 'pillar.md',
  differences: [
    'If pillar has errors, reading it fails; `pillar.items` prints it with the errors, and exits with 1. Salt returns the incomplete value, and exits with 0.',
    'Every function works out `saltenv` and `pillarenv` by the same rule. In Salt, `pillar.get` and `pillar.items` can differ.',
    'Within a pillar file, these functions read what the variable `pillar` holds. In Salt they may disagree with it, or compile pillar again without end.',
  ],
};

const delimiter = scalarText
  .refine((text) => text !== '', 'expected some text')
  .default(':')
  .describe('The text that separates the levels of a nested key.');
/** Salt 3008 masks pillar by default, so trees written for it pass `unmask=True`. */
const unmask = flag
  .refine((on) => on, 'Brine gives pillar unmasked; pillar.obfuscate hides its values')
  .optional()
  .describe('Changes nothing, as the values are not masked. Only True is accepted.');
const environments = {
  pillarenv: scalarText
    .optional()
    .describe(
      'Compile pillar from this environment of `pillar_roots` alone. Without it, the setting `pillarenv` applies, or else all environments.',
    ),
  saltenv: scalarText
    .optional()
    .describe(
      'The state environment to compile pillar for, in place of the setting `saltenv`. Under `pillarenv_from_saltenv` it is also the `pillarenv`.',
    ),
};
const requestArgs = {
  ...environments,
  pillar: mapping
    .optional()
    .describe('Values to merge over the compiled pillar, for this call only.'),
  pillar_enc: unsupported,
};
const nestedKey = takes(
  'text',
  anyValue.describe('The key to read. `site:workers` means the key `workers` inside `site`.'),
);
const itemsArgs = {
  keys: restArguments.describe(
    'Use only these keys, such as `site:workers`, of the pillar that the minion already holds.',
  ),
  ...requestArgs,
  unmask,
};

function requestOf({ saltenv, pillarenv, pillar }: Arguments<typeof requestArgs>): PillarRequest {
  return { saltenv, pillarenv, override: pillar };
}

function pick(pillar: Dict, paths: Value[], fallback: Value = '', separator = ':'): Dict {
  return new Dict(
    paths.map((path) => {
      const found = traverse(pillar, path, separator);
      return [path, found === undefined ? fallback : found] as const;
    }),
  );
}

/** `found` over a default of the same kind; undefined when the two cannot merge. */
function overDefault(fallback: Value, found: Value, lists: boolean): Value | undefined {
  if (fallback instanceof Dict && found instanceof Dict) {
    return merge(fallback, found, 'recurse', { lists });
  }
  if (!Array.isArray(fallback) || !Array.isArray(found)) return undefined;
  return merge(dict({ list: fallback }), dict({ list: found }), 'recurse', { lists: true }).get(
    'list',
  );
}

export const get = defineFunction({
  summary: 'Return one value from the pillar that the minion holds.',
  args: {
    key: nestedKey,
    default: anyValue
      .optional()
      .describe(
        'The value to return if the key is missing. Without it, that is empty text, or an error under `pillar_raise_on_missing`.',
      ),
    merge: flag
      .default(false)
      .describe('Merge the value over `default`, if both are mappings or both are lists.'),
    merge_nested_lists: flag
      .nullish()
      .describe(
        'With `merge`, also join the lists inside the two mappings. Without it, the setting `pillar_merge_lists` decides.',
      ),
    delimiter,
    ...environments,
    unmask,
  },
  effect: 'pure',
  async run(args, context) {
    const { config } = context;
    const found = traverse(await context.pillar.current(args), args.key, args.delimiter);
    if (found === undefined) {
      if (args.default !== undefined) return args.merge ? deepCopy(args.default) : args.default;
      if (config.pillar_raise_on_missing) throw notFound(args.key);
      return '';
    }
    if (!args.merge || args.default === undefined) return found;
    const lists = args.merge_nested_lists ?? config.pillar_merge_lists;
    return overDefault(args.default, found, lists) ?? found;
  },
});

export { get as fetch };

function notFound(key: Value): BrineError {
  return new BrineError(`Pillar key not found: ${str(key)}`);
}

export const item = defineFunction({
  summary: 'Return some values from the pillar that the minion holds, as a mapping by key.',
  args: {
    keys: restArguments.describe('The keys to read, such as `users` and `site:workers`.'),
    default: anyValue.default('').describe('The value to return for a key that is missing.'),
    delimiter,
    ...environments,
    unmask,
  },
  effect: 'pure',
  run: async (args, context) =>
    pick(await context.pillar.current(args), args.keys, args.default, args.delimiter),
});

async function itemsOf(args: Arguments<typeof itemsArgs>, { pillar }: Context): Promise<Dict> {
  if (args.keys.length > 0) return pick(await pillar.current(requestOf(args)), args.keys);
  return pillar.pinned(requestOf(args)).current();
}

export const items = defineFunction({
  summary:
    "Compile the minion's pillar afresh, and return all of it. Any errors are listed under `_errors`, and fail the call.",
  args: itemsArgs,
  differences: [
    'One `brine-call` compiles pillar at most once for each environment and `pillar` argument, when it is first needed. Salt compiles at start-up and again for each `pillar.items`, where templates see the first result as `pillar`.',
  ],
  effect: 'pure',
  async run(args, context) {
    if (args.keys.length > 0 || context.caller === 'tree') return itemsOf(args, context);
    const pillar = await context.pillar.fresh(requestOf(args));
    return new Outcome(pillar, Number(errorsOf(pillar).length > 0));
  },
});

export { items as data };

export const ext = defineFunction({
  summary:
    "Compile the minion's pillar afresh with one more external pillar, and return all of it. The setting `on_demand_ext_pillar` must list its type.",
  args: {
    external: takes(
      'mapping',
      z
        .preprocess(
          (given) => (typeof given === 'string' ? loadYaml(given, 'external') : given),
          mapping,
        )
        .describe('One item as `ext_pillar` has them, such as `{vault: secret/shop}`.'),
    ),
    pillar: requestArgs.pillar,
    unmask,
  },
  differences: [
    'A type that is not allowed is an error. Salt logs that, and returns the pillar without it.',
    'It is merged after the pillar tree, also under `ext_pillar_first`.',
  ],
  effect: 'pure',
  async run({ external, pillar: override }, { caller, pillar }) {
    const request = { override, ext: external };
    if (caller === 'tree') return pillar.current(request);
    const compiled = await pillar.fresh(request);
    return new Outcome(compiled, Number(errorsOf(compiled).length > 0));
  },
});

export const ls = defineFunction({
  summary: "Compile the minion's pillar afresh, and return its top-level keys.",
  args: itemsArgs,
  effect: 'pure',
  run: async (args, context) => [...(await itemsOf(args, context)).keys()],
});

function typesOf(value: Value): Value {
  if (Array.isArray(value)) return value.map(typesOf);
  if (!(value instanceof Dict)) return `<${typeName(value)}>`;
  return new Dict(Array.from(value, ([key, inner]) => [key, typesOf(inner)] as const));
}

export const obfuscate = defineFunction({
  summary:
    "Compile the minion's pillar afresh, and return it with each value replaced by its type, such as `<str>`.",
  args: itemsArgs,
  effect: 'pure',
  run: async (args, context) => typesOf(await itemsOf(args, context)),
});

export const raw = defineFunction({
  summary: 'Return the pillar that the minion holds, without compiling it again.',
  args: {
    key: takes(
      'text',
      anyValue
        .default(null)
        .describe(
          'Return only the value of this top-level key, or an empty mapping if it is missing.',
        ),
    ),
    unmask,
  },
  effect: 'pure',
  async run({ key }, context) {
    if (!truthy(key)) return new Dict(await context.pillar.current());
    const found = (await context.pillar.current()).get(key);
    return found === undefined ? new Dict() : found;
  },
});

export const keys = defineFunction({
  summary: 'Return the keys of one mapping in the pillar. It fails if the mapping is missing.',
  args: { key: nestedKey, delimiter, unmask },
  effect: 'pure',
  async run(args, context) {
    const found = traverse(await context.pillar.current(), args.key, args.delimiter);
    if (found === undefined) throw notFound(args.key);
    if (found instanceof Dict) return [...found.keys()];
    throw new BrineError(`Pillar value in key ${str(args.key)} is not a dict`);
  },
});

export const filter_by = defineFunction({
  summary:
    'Return the entry of a lookup table that suits this minion, chosen by a pillar value. The result is None if no entry fits.',
  args: {
    lookup_dict: mapping.describe(
      'The table, such as `{live: 8, test: 1}`. The first key that equals the pillar value, or matches it as a glob, is chosen.',
    ),
    pillar: takes(
      'text',
      anyValue.describe(
        'The pillar key to choose by, such as `app:stage`. If its value is a list, the items are tried in order.',
      ),
    ),
    ...filterOptions,
  },
  effect: 'pure',
  async run(args, context) {
    const data = await context.pillar.current();
    return filterBy(args.lookup_dict, { kind: 'pillar', data, key: args.pillar }, args, context);
  },
});

export const file_exists = defineFunction({
  summary:
    "Return whether a file is in this host's `pillar_roots`. It is meant for pillar templates, which run on the master.",
  args: {
    path: scalarText.describe(
      'The path of the file within `pillar_roots`, such as `hosts/web1.sls`.',
    ),
    saltenv: scalarText
      .optional()
      .describe('The environment to look in. Without it, all are searched.'),
  },
  effect: 'pure',
  run({ path, saltenv }, { config, opts }) {
    const roots = pillarRoots(config);
    const dynamic = str(opts.get('pillarenv') ?? opts.get('saltenv') ?? 'base');
    const names = saltenv === undefined ? roots.source.names(dynamic) : [saltenv];
    return names.some((name) => roots.locate(name, path) !== undefined);
  },
});

export const explain = defineFunction({
  summary:
    'Show where a pillar value comes from. It lists each source that set the value, in order, with its file, line, target and merge strategy, and what it overrode.',
  args: {
    key: scalarText.describe('The key to explain, such as `site:workers`.'),
    delimiter,
    ...requestArgs,
  },
  effect: 'pure',
  async run(args, { pillar }) {
    // Compiling pillar registers its secrets, so that they are masked in the explanation.
    await pillar.evenIfBroken().current(requestOf(args));
    const answer = await pillar.explain(requestOf(args), args.key, args.delimiter);
    return new Outcome(answer, Number(answer instanceof Dict && answer.has('_errors')));
  },
});
