import { posix } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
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

const MAX_NESTED_RENDERS = 50;

const merging = {
  strategy: scalarText.default('smart'),
  renderer: scalarText.default('yaml'),
  merge_lists: flag.default(false),
};

const strategyOf = (name: string, log: Log): ReturnType<typeof strategyNamed> =>
  strategyNamed(name, (text) => warnOnce(log, text));

export const update = defineFunction({
  summary: 'Merges `upd` into `dest`, which changes, and returns it.',
  args: {
    dest: mapping,
    upd: mapping,
    recursive_update: flag.default(true),
    merge_lists: flag.default(false),
  },
  effect: 'pure',
  run: ({ dest, upd, recursive_update: deep, merge_lists: lists }) =>
    deep ? mergeInto(dest, upd, { lists }) : mergeIntoBy(dest, upd, 'overwrite'),
});

export const merge = defineFunction({
  summary: 'A new mapping: `obj_b` merged over `obj_a` by a strategy.',
  args: { obj_a: mapping, obj_b: mapping, ...merging },
  effect: 'pure',
  run: ({ obj_a, obj_b, strategy, renderer, merge_lists: lists }, { log }) =>
    merged(obj_a, obj_b, strategyOf(strategy, log), { lists, renderer }),
});

export const merge_all = defineFunction({
  summary: 'A new mapping: each of a list merged over those before it.',
  args: { lst: z.array(mapping), ...merging },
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
  summary: 'Renders a file or a string by its shebang. Other keywords become its variables.',
  args: {
    path: scalarText.optional(),
    string: scalarText.optional(),
    default_renderer: scalarText.default('jinja|yaml'),
    saltenv: scalarText.default('base'),
    sls: scalarText.default(''),
    context: mapping.optional(),
    kwargs: otherKeywords,
  },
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
  summary: 'Data as `yaml`, `json`, `toml`, `configparser` or `python` text.',
  args: { serializer: scalarText, obj: anyValue, options: otherKeywords },
  effect: 'pure',
  run: ({ serializer, obj, options }) => serializers.serialize(serializer, obj, options),
});

export const deserialize = defineFunction({
  summary: 'The data in `yaml`, `yamlex`, `json` or `configparser` text.',
  args: { serializer: scalarText, stream_or_string: scalarText },
  effect: 'pure',
  run: (args) => serializers.deserialize(args.serializer, args.stream_or_string, '<string>'),
});

export const banner = defineFunction({
  summary: 'A framed comment that says that a file is managed.',
  args: {
    width: whole.pipe(z.number().max(10_000)).default(72),
    commentchar: scalarText.default('#'),
    borderchar: scalarText.default('#'),
    blockstart: scalarText.optional(),
    blockend: scalarText.optional(),
    // These are Salt's words, so that files with a banner do not change.
    title: scalarText.default('THIS FILE IS MANAGED BY SALT - DO NOT EDIT'),
    text: scalarText.default(
      'The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.',
    ),
    newline: flag.default(false),
  },
  effect: 'pure',
  run({ width, commentchar: comment, borderchar: border, title, text, ...args }) {
    const lines = bannerLines(title, text, { width, comment, border });
    const block = [args.blockstart, ...lines, args.blockend].filter((line) => line !== undefined);
    return block.join('\n') + (args.newline ? '\n' : '');
  },
});

export const boolstr = defineFunction({
  summary: 'One of two words, for a true or a false value.',
  args: { value: anyValue, true: anyValue.default('true'), false: anyValue.default('false') },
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
    summary: `Whether the state tree has this ${what}.`,
    args: { path: scalarText, saltenv: scalarText.default('base') },
    effect: 'pure',
    run: ({ path, saltenv }, context) => inTree(context, kinds, path, saltenv),
  });
}

export const file_exists = existence('file', ['files']);
export const dir_exists = existence('folder', ['folders']);
export const path_exists = existence('file or folder', EITHER);

export const findup = defineFunction({
  summary: 'The nearest of some names in a folder of the state tree or in those above it.',
  args: {
    startpath: scalarText.default(''),
    filenames: oneOrMany(scalarText),
    saltenv: scalarText.default('base'),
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
