import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { loadJson } from '@brine/common/json/load.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { mergeInto } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, typeName, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';

const LOADERS = { yaml: loadYaml, json: loadJson };

const handling = { in_place: flag.default(true), convert_none: flag.default(true) };

function asMapping(value: Value, name: string, noneIsEmpty: boolean): Dict {
  if (value instanceof Dict) return value;
  if (value === null && noneIsEmpty) return new Dict();
  throw new BrineError(`${name} must be a mapping, not ${typeName(value)}`);
}

function target(args: { dest: Value; in_place: boolean; convert_none: boolean }): Dict {
  const dest = asMapping(args.dest, 'dest', args.convert_none && !args.in_place);
  return args.in_place ? dest : deepCopy(dest);
}

async function defaultsOf({ tree }: Context, formula: string): Promise<Value> {
  for (const [extension, load] of Object.entries(LOADERS)) {
    const file = await tree.find('base', `${formula}/defaults.${extension}`);
    if (file) return load(readText(file.path, file.label), file.label) ?? new Dict();
  }
  return null;
}

export const get = defineFunction({
  summary:
    'For `formula:a:b`, the value at `a:b` in `formula/defaults.yaml` or `.json`, in `base`.',
  args: { key: scalarText, default: anyValue.default('') },
  effect: 'pure',
  async run(args, context) {
    const [formula = '', ...steps] = args.key.split(':');
    const defaults = await defaultsOf(context, formula);
    const found = steps.join('') ? traverse(defaults, steps) : defaults;
    return found === undefined ? args.default : found;
  },
});

export const merge = defineFunction({
  summary: 'Merges `src` into `dest`, or into a copy of it, and returns the result.',
  args: {
    dest: mapping.nullable(),
    src: mapping.nullable(),
    merge_lists: flag.default(false),
    ...handling,
  },
  effect: 'pure',
  run: (args) =>
    mergeInto(target(args), asMapping(args.src, 'src', args.convert_none), {
      lists: args.merge_lists,
    }),
});

export const update = defineFunction({
  summary: 'Merges each value of `dest` over its own copy of `defaults`.',
  args: {
    dest: mapping.nullable(),
    defaults: mapping.nullable(),
    merge_lists: flag.default(true),
    ...handling,
  },
  effect: 'pure',
  run(args) {
    const nodes = target(args);
    const defaults = asMapping(args.defaults, 'defaults', args.convert_none);
    for (const [name, node] of nodes) {
      const own = asMapping(node, `dest:${str(name)}`, args.convert_none);
      nodes.set(name, mergeInto(deepCopy(defaults), own, { lists: args.merge_lists }));
    }
    return nodes;
  },
});

export const deepcopy = defineFunction({
  summary: 'A copy that shares nothing with its source.',
  args: { source: anyValue },
  effect: 'pure',
  run: ({ source }) => deepCopy(source),
});
