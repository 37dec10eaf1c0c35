import { posix } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { render } from '@brine/common/render/render.ts';
import * as serializers from '@brine/common/render/serializers.ts';
import { pathVariables } from '@brine/common/template/path-variables.ts';
import { bannerLines } from '@brine/common/text/banner.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import {
  merge as merged,
  mergeInto,
  mergeIntoBy,
  strategyNamed,
} from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import {
  anyValue,
  flag,
  mapping,
  oneOrMany,
  scalarText,
  whole,
} from '@brine/common/values/schemas.ts';
import { Dict, truthy } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';
import { templateScope } from '../define/template-scope.ts';
import type { Source } from '@brine/common/trees/source.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Helpers for templates: merge mappings, render other files, convert data to and from text, and look for files in the state tree.',
  example: `
brine-call slsutil.merge '{log: {level: info}}' '{log: {file: app.log}}'
brine-call slsutil.serialize json '{port: 80}' indent=2`,
};

const MAX_NESTED_RENDERS = 50;

const merging = {
  strategy: scalarText
    .default('smart')
    .describe(
      'How to merge. `recurse` merges mappings at every depth, `overwrite` replaces top-level keys whole, `aggregate` joins what is tagged `!aggregate`, and `list` pairs the two values of each shared key. `smart` goes by `renderer`.',
    ),
  renderer: scalarText
    .default('yaml')
    .describe(
      'Decides what `smart` means: `aggregate` if this ends in `yamlex`, and otherwise `recurse`.',
    ),
  merge_lists: flag
    .default(false)
    .describe(
      'With `recurse`, add the new items of a later list to the earlier one instead of replacing it.',
    ),
};

const searchedEnvironment = scalarText
  .default('base')
  .describe('The environment of the state tree to look in.');

const strategyOf = (name: string, log: Log): ReturnType<typeof strategyNamed> =>
  strategyNamed(name, (text) => warnOnce(log, text));

export const update = defineFunction({
  summary: 'Merge one mapping into another, and return the mapping that was changed.',
  args: {
    dest: mapping.describe('The mapping to change.'),
    upd: mapping.describe('The mapping whose values win.'),
    recursive_update: flag
      .default(true)
      .describe('Merge mappings at every depth. With False, each top-level key is replaced whole.'),
    merge_lists: flag
      .default(false)
      .describe(
        'With `recursive_update`, add the new items of a list in `upd` to the list in `dest` instead of replacing it.',
      ),
  },
  effect: 'pure',
  run: ({ dest, upd, recursive_update: deep, merge_lists: lists }) =>
    deep ? mergeInto(dest, upd, { lists }) : mergeIntoBy(dest, upd, 'overwrite'),
});

export const merge = defineFunction({
  summary: 'Merge two mappings, and return the result as a new one.',
  args: {
    obj_a: mapping.describe('The mapping to start from.'),
    obj_b: mapping.describe('The mapping whose values win.'),
    ...merging,
  },
  differences: ['Neither argument is changed. With `overwrite`, Salt also changes the first.'],
  effect: 'pure',
  run: ({ obj_a, obj_b, strategy, renderer, merge_lists: lists }, { log }) =>
    merged(obj_a, obj_b, strategyOf(strategy, log), { lists, renderer }),
});

export const merge_all = defineFunction({
  summary: 'Merge a list of mappings, and return the result as a new one.',
  args: { lst: z.array(mapping).describe('The mappings to merge. Later ones win.'), ...merging },
  effect: 'pure',
  run: ({ lst, strategy, renderer, merge_lists: lists }, { log }) =>
    lst.reduce(
      (all, next) =>
        mergeIntoBy(all, deepCopy(next), strategyOf(strategy, log), { lists, renderer }),
      new Dict(),
    ),
});

async function sourceAt(context: Context, address: string): Promise<Source> {
  const { fetchSource } = await import('../sources/fetch.ts');
  const file = await fetchSource(context, address);
  if (!file) throw new BrineError(`there is no file ${address} to render`);
  const { path, label } = file;
  return { name: parseSaltUrl(address)?.name, path, label, text: readText(path, label) };
}

export const renderer = defineFunction({
  summary:
    'Render a file or a text as an SLS file is rendered, and return the data or text that results.',
  args: {
    path: scalarText
      .optional()
      .describe(
        'The file to render, as a `salt://` address or a path on the host. Give this or `string`.',
      ),
    string: scalarText.optional().describe('The text to render, if there is no `path`.'),
    default_renderer: scalarText
      .default('jinja|yaml')
      .describe(
        'The renderers to use unless the first line names others, as `#!jinja|json` does. `jinja` alone returns text.',
      ),
    saltenv: scalarText
      .default('base')
      .describe(
        "The environment of the state tree in which `path` and the template's imports are found.",
      ),
    sls: scalarText
      .default('')
      .describe(
        "The value of the template's variable `sls`. Variables such as `tpldir` name the file's folder only if this is given.",
      ),
    context: mapping.optional().describe('Variables for the template, by name.'),
    kwargs: otherKeywords.describe('More variables for the template, which win over `context`.'),
  },
  differences: ['A missing file is an error. Salt returns an empty mapping.'],
  effect: 'pure',
  heavy: true,
  async run(args, outer: Context & { readonly nestedRenders?: number }) {
    const { path, string, default_renderer: pipe } = args;
    const nestedRenders = (outer.nestedRenders ?? 0) + 1;
    if (nestedRenders > MAX_NESTED_RENDERS) {
      throw new BrineError(`slsutil.renderer is nested more than ${MAX_NESTED_RENDERS} deep`);
    }
    if (!path && !string) throw new BrineError('Must pass either path or string');
    const saltenv = parseSaltUrl(path ?? '')?.saltenv ?? args.saltenv;
    const context = { ...outer, saltenv, nestedRenders };
    const source = path ? await sourceAt(context, path) : { label: '<string>', text: string ?? '' };
    const given = [...(args.context ?? []), ...args.kwargs];
    const scope = templateScope(context, [
      // As in Salt, `tpldir` and its like know the folder only when given an SLS name.
      ...pathVariables(args.sls ? source : { ...source, name: undefined }, args.sls),
      ...given.map(([name, value]) => [str(name), value] as const),
    ]);
    return (await render(source, scope, { pipe, sls: args.sls || undefined })).value;
  },
});

export const serialize = defineFunction({
  summary: 'Return data written as text in a given format.',
  args: {
    serializer: scalarText.describe(
      'The format: `yaml`, `json`, `toml`, `configparser` (INI) or `python`.',
    ),
    obj: anyValue.describe('The data to write.'),
    options: otherKeywords.describe(
      'Options of that format, such as `indent=2` or `sort_keys=True` for JSON. An unknown one is an error.',
    ),
  },
  effect: 'pure',
  run: ({ serializer, obj, options }) => serializers.serialize(serializer, obj, options),
});

export const deserialize = defineFunction({
  summary: 'Return the data that a text in a given format holds.',
  args: {
    serializer: scalarText.describe(
      'The format: `yaml`, `yamlex`, `json` or `configparser` (INI).',
    ),
    stream_or_string: scalarText.describe('The text to parse.'),
  },
  effect: 'pure',
  run: (args) => serializers.deserialize(args.serializer, args.stream_or_string, '<string>'),
});

export const banner = defineFunction({
  summary:
    'Return a framed comment for the top of a managed file, which warns people not to edit it.',
  args: {
    width: whole
      .pipe(z.number().max(10_000))
      .default(72)
      .describe('The length of each line, in characters.'),
    commentchar: scalarText
      .default('#')
      .describe('The text that starts and ends each line, such as `//`.'),
    borderchar: scalarText
      .default('#')
      .describe('The character that the top and bottom borders are drawn with.'),
    blockstart: scalarText.optional().describe('A line to put before the frame, such as `/*`.'),
    blockend: scalarText.optional().describe('A line to put after the frame, such as `*/`.'),
    // These are Salt's words, so that files with a banner do not change.
    title: scalarText
      .default('THIS FILE IS MANAGED BY SALT - DO NOT EDIT')
      .describe('The heading, which is centred.'),
    text: scalarText
      .default(
        'The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.',
      )
      .describe('The paragraph under the heading, which is wrapped to fit.'),
    newline: flag.default(false).describe('End the result with a line break.'),
  },
  effect: 'pure',
  run({ width, commentchar: comment, borderchar: border, title, text, ...args }) {
    const lines = bannerLines(title, text, { width, comment, border });
    const block = [args.blockstart, ...lines, args.blockend].filter((line) => line !== undefined);
    return block.join('\n') + (args.newline ? '\n' : '');
  },
});

export const boolstr = defineFunction({
  summary: 'Turn a truth value into the word that a config file expects, such as `on` or `off`.',
  args: {
    value: anyValue.describe(
      'The value to test. False, None, 0 and anything empty count as false.',
    ),
    true: anyValue.default('true').describe('What to return for a true value.'),
    false: anyValue.default('false').describe('What to return for a false value.'),
  },
  effect: 'pure',
  run: (args) => (truthy(args.value) ? args.true : args.false),
});

type Kind = 'files' | 'folders';
const EITHER: readonly Kind[] = ['files', 'folders'];

async function inTree(
  context: Context,
  kinds: readonly Kind[],
  path: string,
  saltenv: string,
): Promise<boolean> {
  const listing = await context.tree.list(saltenv, path);
  return kinds.some((kind) => listing[kind].includes(path));
}

function existence(what: string, kinds: readonly Kind[]): FunctionDefinition {
  return defineFunction({
    summary: `Return whether the state tree has a ${what} at a path.`,
    args: {
      path: scalarText.describe('The path from the root of the state tree, without `salt://`.'),
      saltenv: searchedEnvironment,
    },
    effect: 'pure',
    run: ({ path, saltenv }, context) => inTree(context, kinds, path, saltenv),
  });
}

export const file_exists = existence('file', ['files']);
export const dir_exists = existence('folder', ['folders']);
export const path_exists = existence('file or folder', EITHER);

export const findup = defineFunction({
  summary:
    'Look for a file or folder in a folder of the state tree and then in each folder above it, and return the first path found. It fails if there is none.',
  args: {
    startpath: scalarText
      .default('')
      .describe('The folder to start in, such as `web/nginx`. Empty text is the root of the tree.'),
    filenames: oneOrMany(scalarText).describe(
      'The names to look for. In each folder they are tried in order.',
    ),
    saltenv: searchedEnvironment,
  },
  effect: 'pure',
  async run({ startpath, filenames, saltenv }, context) {
    const start = posix.normalize(startpath).replace(/(?<=.)\/$/, '');
    if (start !== '.' && !(await inTree(context, EITHER, start, saltenv))) {
      throw new BrineError(`Starting path not found in the state tree: ${start}`);
    }
    for (let folder = start; ; folder = posix.dirname(folder)) {
      for (const name of filenames) {
        const path = posix.join(folder, name);
        if (await inTree(context, EITHER, path, saltenv)) return path;
      }
      if (folder === '.') throw new BrineError('File pattern(s) not found in path ancestry');
    }
  },
});
