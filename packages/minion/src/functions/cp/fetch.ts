import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { CHANGED_WHILE_COPIED, readFolder } from '@brine/common/files/read-folder.ts';
import { noEffect, otherKeywords, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { confinedName } from '@brine/common/trees/roots.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { Outcome } from '../../define/define-function.ts';
import { contentOf, holds, type Body } from '../../host/files/content.ts';
import { parentsOf, removePath } from '../../host/files/folders.ts';
import { pathPatterns, type PathTest } from '../../host/files/path-patterns.ts';
import { isFile, isFolder } from '../../host/files/status.ts';
import { fetchSource, type FetchOptions } from '../../sources/fetch.ts';
import { copiesFolder } from '../../sources/named-copies.ts';
import { refuseOwnTemplate, renderFile, renderText } from '../../sources/template.ts';
import { inEnvironment, saltenv } from './environment.ts';

const path = scalarText.describe("The file's `salt://` or web address, or its path on the minion.");
const folderAddress = scalarText.describe("The folder's `salt://` address.");
const destinationPath = scalarText.describe(
  "The absolute path to write. If it is a folder or ends in `/`, the source's own name is added.",
);
const makedirs = flag
  .default(false)
  .describe(
    'Create the missing folders above `dest`. Otherwise a missing folder makes the function return False.',
  );
const template = scalarText
  .optional()
  .describe(
    'Render `path` and `dest` themselves as templates, with `jinja`. The content is not rendered.',
  );
const source_hash = scalarText
  .optional()
  .describe(
    'The sum that the file must have, such as `sha256=SUM`, or the address of a file of sums.',
  );

/** Logs why a file was not copied, and returns Salt's value for that with return code 1. */
function notCopied(context: Context, why: string, value: '' | false): Outcome {
  context.log.warn(why);
  return new Outcome(value, 1);
}

async function put(body: Body, destination: string): Promise<string> {
  mkdirSync(dirname(destination), { recursive: true });
  if (!existsSync(destination) || !holds(destination, body))
    await writeAtomic(destination, contentOf(body));
  return destination;
}

interface TreeName {
  readonly environment: string;
  readonly name: string;
}

function treeName(context: Context, address: string): TreeName | undefined {
  const url = parseSaltUrl(address);
  const [environment, name] = url
    ? [url.saltenv ?? context.saltenv, url.name].map(confinedName)
    : [];
  return environment && name ? { environment, name } : undefined;
}

/** Where `cp.cache_file` keeps a `salt://` file, under its own name. */
const cachePath = ({ config }: Context, { environment, name }: TreeName): string =>
  join(copiesFolder(config.cachedir), environment, name);

async function keep(context: Context, body: Body, name: TreeName): Promise<string> {
  const [top, path] = [copiesFolder(context.config.cachedir), cachePath(context, name)];
  mkdirSync(top, { recursive: true, mode: 0o700 });
  // In the tree, a file may have become a folder, or a folder a file.
  if (isFolder(path)) removePath(path);
  for (const parent of parentsOf(path))
    if (parent.startsWith(top) && isFile(parent)) removePath(parent);
  const write = (): Promise<string> => put(body, path);
  await (context.job.copies?.keep(path, write) ?? write());
  return path;
}

async function cache(
  context: Context,
  address: string,
  options?: FetchOptions,
): Promise<string | undefined> {
  const file = await fetchSource(context, address, options);
  const name = treeName(context, address);
  return file && name ? keep(context, file, name) : file?.path;
}

/** A destination that is a folder takes the source's own name. */
const destinationOf = (name: string, dest: string): string =>
  dest.endsWith('/') || isFolder(dest) ? join(dest, basename(name)) : dest;

async function copyTo(
  context: Context,
  body: Body,
  name: string,
  dest: string,
  parents: boolean,
): Promise<string | Outcome> {
  if (!isAbsolute(dest)) throw new BrineError(`the destination ${dest} is not an absolute path`);
  const destination = destinationOf(name, dest);
  if (parents || isFolder(dirname(destination))) return put(body, destination);
  return notCopied(context, `${dirname(destination)} does not exist; pass makedirs=True`, false);
}

/** With `template`, the source's address and the destination are themselves rendered. */
function rendered(
  context: Context,
  args: { path: string; dest: string; template?: string },
): Promise<string[]> {
  const { template } = args;
  const render = async (text: string): Promise<string> =>
    template ? renderText(context, { label: text, text }, { template, variables: dict() }) : text;
  return Promise.all([args.path, args.dest].map(render));
}

/** Copies one consistent version of a tree's folder. Returns the paths that `place` chose. */
async function copyFolder(
  context: Context,
  address: string,
  place: (file: TreeFile, folder: string, environment: string) => Promise<string>,
  wanted: PathTest = () => true,
): Promise<string[]> {
  const url = parseSaltUrl(address);
  if (!url) throw new BrineError(`${address} is not a salt:// address`);
  const folder = url.name.replace(/\/*$/, url.name ? '/' : '');
  const environment = url.saltenv ?? context.saltenv;
  const matters = (name: string): boolean =>
    name.startsWith(folder) && confinedName(name) === name && wanted(name);
  const list = async (): Promise<{ names: string[]; changed(): Promise<boolean> }> => {
    const { files, changed } = await context.tree.snapshot(environment, folder);
    return { names: files.filter(matters), changed: () => changed(matters) };
  };
  const { found, listed } = await readFolder(address, list, async (one) => {
    const files: (TreeFile | undefined)[] = [];
    for (const name of one.names) files.push(await context.tree.find(environment, name));
    return { found: files.filter((file) => file !== undefined), listed: one };
  });
  const placed: string[] = [];
  for (const file of found) placed.push(await place(file, folder, environment));
  if (await listed.changed()) throw new BrineError(`${address} ${CHANGED_WHILE_COPIED}`);
  return placed;
}

export const get_file_str = inEnvironment({
  summary: "Return a file's content, or False if there is no such file.",
  args: { path, saltenv },
  effect: 'reads-host',
  async run(args, context) {
    const file = await fetchSource(context, args.path);
    return file ? textOrBytes(readFileSync(file.path)) : false;
  },
});

export const get_file = inEnvironment({
  summary:
    'Copy a file to a path on the minion. It returns that path, or empty text if the source is missing.',
  args: { path, dest: destinationPath, saltenv, makedirs, template, gzip: noEffect },
  effect: 'changes-host',
  async run(args, context) {
    const [source = '', dest = ''] = await rendered(context, args);
    const file = await fetchSource(context, source);
    if (!file) return notCopied(context, `there is no file ${source}`, '');
    return copyTo(context, file, file.name, dest, args.makedirs);
  },
});

export const get_template = inEnvironment({
  summary:
    'Render a template to a path on the minion. It returns that path, or empty text if the source is missing.',
  args: {
    path,
    dest: destinationPath,
    template: scalarText.default('jinja').describe("The template's language, `jinja` or `py`."),
    saltenv,
    makedirs,
    variables: otherKeywords.describe('Variables for the template, such as `port=8080`.'),
  },
  effect: 'changes-host',
  async run(args, context) {
    const file = await fetchSource(context, args.path);
    if (!file) return notCopied(context, `there is no file ${args.path}`, '');
    refuseOwnTemplate(file, destinationOf(file.name, args.dest));
    const body = await renderFile(context, file, args);
    return copyTo(context, body, file.name, args.dest, args.makedirs);
  },
});

export const get_url = inEnvironment({
  summary:
    'Download a file. It returns the path that was written, or False if the source is missing.',
  args: {
    path,
    dest: scalarText
      .nullable()
      .default('')
      .describe(
        "The absolute path or folder to write to. Empty text leaves the file in the minion's cache, and None returns its content instead.",
      ),
    saltenv,
    makedirs,
    source_hash,
  },
  effect: 'changes-host',
  probe: 'caches',
  acts: ({ dest }) => Boolean(dest),
  async run(args, context) {
    const options = { hash: args.source_hash };
    const missing = (): Outcome => notCopied(context, 'there is no file at that address', false);
    if (args.dest === '') return (await cache(context, args.path, options)) ?? missing();
    const file = await fetchSource(context, args.path, options);
    if (!file) return missing();
    if (args.dest === null) return textOrBytes(readFileSync(file.path));
    return copyTo(context, file, file.name, args.dest, args.makedirs);
  },
});

export const get_dir = inEnvironment({
  summary:
    'Copy a folder of the state tree to the minion, and return the paths of the copied files.',
  args: {
    path: folderAddress,
    dest: scalarText.describe(
      "The absolute path of the folder in which the copy is made, under the source folder's own name.",
    ),
    saltenv,
    template,
    gzip: noEffect,
  },
  effect: 'changes-host',
  async run(args, context) {
    const [source = '', dest = ''] = await rendered(context, args);
    if (!isAbsolute(dest)) throw new BrineError(`the destination ${dest} is not an absolute path`);
    const copied = await copyFolder(context, source, (file, folder) =>
      put(file, join(dest, basename(folder), file.name.slice(folder.length))),
    );
    return new Outcome(copied, Number(copied.length === 0));
  },
});

export const cache_file = inEnvironment({
  summary:
    "Fetch a file to the minion's cache. It returns the path there, or False if the source is missing.",
  args: {
    path,
    saltenv,
    source_hash,
    verify_ssl: flag.default(true).describe('Check the certificate of an HTTPS server.'),
    use_etag: flag
      .default(false)
      .describe("Use an earlier download if the server's ETag is the same as before."),
  },
  effect: 'reads-host',
  async run(args, context) {
    const reuse = args.use_etag ? 'by-etag' : undefined;
    const options = { hash: args.source_hash, verifySsl: args.verify_ssl, reuse } as const;
    return (await cache(context, args.path, options)) ?? new Outcome(false, 1);
  },
});

export const cache_files = inEnvironment({
  summary:
    "Fetch several files to the minion's cache. It returns their paths there, with False for each that is missing.",
  args: {
    paths: takes(
      'list, or text with commas',
      oneOrMany(scalarText).describe('The `salt://` or web addresses of the files.'),
    ),
    saltenv,
  },
  effect: 'reads-host',
  async run(args, context) {
    const paths: (string | false)[] = [];
    for (const address of args.paths.flatMap((given) => given.split(',')))
      paths.push((await cache(context, address)) ?? false);
    return new Outcome(paths, Number(paths.includes(false)));
  },
});

function cacheFolder(context: Context, address: string, wanted?: PathTest): Promise<string[]> {
  const place = (file: TreeFile, _: string, environment: string): Promise<string> =>
    keep(context, file, { environment, name: file.name });
  return copyFolder(context, address, place, wanted);
}

export const cache_dir = inEnvironment({
  summary:
    "Fetch the files under a folder of the state tree to the minion's cache, and return their paths there.",
  args: {
    path: folderAddress,
    saltenv,
    include_empty: unsupported,
    include_pat: pathPatterns.describe(
      'Fetch only the files whose whole name in the tree matches, such as `app/*.conf`: globs, or regular expressions after `E@`.',
    ),
    exclude_pat: pathPatterns.describe(
      'Skip the files that match. It has the form of `include_pat`, and wins over it.',
    ),
  },
  effect: 'reads-host',
  run: (args, context) =>
    cacheFolder(
      context,
      args.path,
      (name) => (args.include_pat?.(name) ?? true) && !args.exclude_pat?.(name),
    ),
});

export const cache_master = inEnvironment({
  summary:
    "Fetch every file of one environment to the minion's cache, and return their paths there.",
  args: { saltenv },
  effect: 'reads-host',
  run: (_, context) => cacheFolder(context, 'salt://'),
});

export const is_cached = inEnvironment({
  summary:
    "Return the path of a `salt://` file in the minion's cache, or empty text if no job has fetched it.",
  args: { path: scalarText.describe("The file's `salt://` address."), saltenv },
  effect: 'reads-host',
  async run(args, context) {
    const name = treeName(context, args.path);
    if (!name) return '';
    const copy = await context.tree.cachedCopy?.(name.environment, name.name);
    if (copy) return keep(context, { path: copy }, name);
    return isFile(cachePath(context, name)) ? cachePath(context, name) : '';
  },
});
