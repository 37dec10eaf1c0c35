import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { loadJson } from '@brine/common/json/load.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { mergeInto } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, typeName, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Read a formula's default settings and merge other settings over them, mostly in templates. A formula is a folder of related SLS files.",
  example: `
brine-call defaults.merge '{port: 80, tls: False}' '{port: 8080}'`,
};

const LOADERS = { yaml: loadYaml, json: loadJson };

const handling = {
  in_place: flag.default(true).describe('Change `dest` itself. With False, the result is a copy.'),
  convert_none: flag
    .default(true)
    .describe(
      'Take None for an empty mapping instead of failing. `dest` itself may be None only with `in_place=False`.',
    ),
};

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
    "Return a value from a formula's `defaults.yaml` or `defaults.json`, in the environment `base`.",
  args: {
    key: scalarText.describe(
      "The formula's folder, then the path to the value. `nginx:log:level` reads `log:level` in `nginx/defaults.yaml`, and `nginx` alone returns the whole file.",
    ),
    default: anyValue
      .default('')
      .describe("The value to return if the formula's defaults lack the path."),
  },
  effect: 'pure',
  async run(args, context) {
    const [formula = '', ...steps] = args.key.split(':');
    const defaults = await defaultsOf(context, formula);
    const found = steps.join('') ? traverse(defaults, steps) : defaults;
    return found === undefined ? args.default : found;
  },
});

export const merge = defineFunction({
  summary: 'Merge one mapping into another at every depth, and return the result.',
  args: {
    dest: mapping.nullable().describe('The mapping to merge into.'),
    src: mapping.nullable().describe('The mapping whose values win.'),
    merge_lists: flag
      .default(false)
      .describe(
        'Where both have a list, add the items that `dest` lacks instead of replacing its list.',
      ),
    ...handling,
  },
  effect: 'pure',
  run: (args) =>
    mergeInto(target(args), asMapping(args.src, 'src', args.convert_none), {
      lists: args.merge_lists,
    }),
});

export const update = defineFunction({
  summary: 'Fill in the same defaults for every entry of a mapping, and return that mapping.',
  args: {
    dest: mapping
      .nullable()
      .describe('A mapping of mappings, such as the settings of each user by name.'),
    defaults: mapping
      .nullable()
      .describe('The settings that each entry gets unless it has its own.'),
    merge_lists: flag
      .default(true)
      .describe(
        "Where the defaults and an entry both have a list, join the two instead of keeping only the entry's.",
      ),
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
  summary:
    'Return a copy of a value that can be changed at any depth without changing the original.',
  args: { source: anyValue.describe('The value to copy, usually a mapping or a list.') },
  effect: 'pure',
  run: ({ source }) => deepCopy(source),
});
