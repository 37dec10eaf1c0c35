import { BrineError } from '@brine/common/errors/error.ts';
import type { PillarRequest } from '@brine/common/pillar/request.ts';
import {
  restArguments,
  unsupported,
  type Arguments,
} from '@brine/common/registry/bind-arguments.ts';
import { pillarRoots } from '@brine/common/trees/roots.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { merge } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { dict, Dict, truthy, typeName, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, Outcome } from '../define/define-function.ts';
import { errorsOf } from '../pillar/pillar.ts';
import { filterBy, filterOptions } from './filter-by.ts';

const delimiter = scalarText.refine((text) => text !== '', 'expected some text').default(':');
/** Salt 3008 masks pillar by default, so trees written for it pass `unmask=True`. */
const unmask = flag
  .refine((on) => on, 'Brine gives pillar unmasked; pillar.obfuscate hides its values')
  .optional();
const environments = { pillarenv: scalarText.optional(), saltenv: scalarText.optional() };
const requestArgs = { ...environments, pillar: mapping.optional(), pillar_enc: unsupported };
const itemsArgs = { keys: restArguments, ...requestArgs, unmask };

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
  summary:
    'One value of the pillar. `a:b` looks inside `a`. With `merge`, the value is merged over a default mapping or list.',
  args: {
    key: anyValue,
    default: anyValue.optional(),
    merge: flag.default(false),
    merge_nested_lists: flag.nullish(),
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
  summary: 'A mapping of the given keys to their values in the pillar.',
  args: { keys: restArguments, default: anyValue.default(''), delimiter, ...environments, unmask },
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
    'The whole pillar, newly compiled, with any faults under `_errors`, which fail it. Given keys, it is `pillar.item`.',
  args: itemsArgs,
  effect: 'pure',
  async run(args, context) {
    if (args.keys.length > 0 || context.caller === 'tree') return itemsOf(args, context);
    const pillar = await context.pillar.fresh(requestOf(args));
    return new Outcome(pillar, Number(errorsOf(pillar).length > 0));
  },
});

export { items as data };

export const ls = defineFunction({
  summary: 'The top-level keys of `pillar.items`.',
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
  summary: '`pillar.items`, with the name of its type in place of each value.',
  args: itemsArgs,
  effect: 'pure',
  run: async (args, context) => typesOf(await itemsOf(args, context)),
});

export const raw = defineFunction({
  summary: 'The pillar that the minion holds, or one top-level key of it.',
  args: { key: anyValue.default(null), unmask },
  effect: 'pure',
  async run({ key }, context) {
    if (!truthy(key)) return new Dict(await context.pillar.current());
    const found = (await context.pillar.current()).get(key);
    return found === undefined ? new Dict() : found;
  },
});

export const keys = defineFunction({
  summary: 'The keys of one mapping in the pillar.',
  args: { key: anyValue, delimiter, unmask },
  effect: 'pure',
  async run(args, context) {
    const found = traverse(await context.pillar.current(), args.key, args.delimiter);
    if (found === undefined) throw notFound(args.key);
    if (found instanceof Dict) return [...found.keys()];
    throw new BrineError(`Pillar value in key ${str(args.key)} is not a dict`);
  },
});

export const filter_by = defineFunction({
  summary: 'The entry of a table whose key matches a pillar value, over `base` and under `merge`.',
  args: { lookup_dict: mapping, pillar: anyValue, ...filterOptions },
  effect: 'pure',
  async run(args, context) {
    const data = await context.pillar.current();
    return filterBy(args.lookup_dict, { kind: 'pillar', data, key: args.pillar }, args, context);
  },
});

export const file_exists = defineFunction({
  summary: "Whether a file is in this host's `pillar_roots`. It is meant for pillar templates.",
  args: { path: scalarText, saltenv: scalarText.optional() },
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
    'Where a value comes from: each source that set it, in order, with its file, line, target and strategy, and what it overrode.',
  args: { key: scalarText, delimiter, ...requestArgs },
  effect: 'pure',
  async run(args, { pillar }) {
    // Compiling pillar registers its secrets, so that they are masked in the explanation.
    await pillar.evenIfBroken().current(requestOf(args));
    const answer = await pillar.explain(requestOf(args), args.key, args.delimiter);
    return new Outcome(answer, Number(answer instanceof Dict && answer.has('_errors')));
  },
});
