import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { expandPath } from '@brine/common/files/expand-path.ts';
import { runChecked, runProcess } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import { noEffect, unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { isGlob } from '@brine/common/text/glob.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';
import { splitWords } from '../host/command.ts';
import { extract, guessFormat, loadFormat, trimmed } from '../host/files/archive/extract.ts';
import type { Member } from '../host/files/archive/members.ts';
import { contentOf } from '../host/files/content.ts';
import { withPrivateFolder } from '../host/files/folders.ts';
import { anyPath } from '../host/files/parameters.ts';
import { commaList } from '../host/parameters.ts';
import { notFound } from '../sources/choose.ts';
import { nameIn } from '../sources/download.ts';
import { fetchSource, forgetSource, resolveHash } from '../sources/fetch.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'List, create and unpack tar, zip and gzip files on a minion.',
  example: `
brine '*' archive.tar czf /tmp/apt.tar.gz apt cwd=/etc
brine '*' archive.list /tmp/apt.tar.gz`,
  guide: 'files.md#archives',
};

async function linesFrom(argv: string[], { signal }: Context, cwd?: string): Promise<string[]> {
  return (await runChecked(argv, { cwd, signal })).split('\n').filter(Boolean);
}

const listedName = ({ kind, name }: Member): string => (kind === 'folder' ? `${name}/` : name);

export const list = defineFunction({
  summary: "List the names in a tar or zip archive, sorted. A folder's name ends in `/`.",
  args: {
    name: scalarText.describe("The archive's path on the minion, or its `salt://` or web address."),
    archive_format: z
      .enum(['tar', 'zip'])
      .optional()
      .describe('The kind of archive. Without it, the ending of its name decides.'),
    options: noEffect,
    strip_components: whole.default(0).describe('How many leading folders to drop from each name.'),
    clean: flag
      .default(false)
      .describe("Remove the fetched archive from the minion's cache afterwards."),
    verbose: flag
      .default(false)
      .describe(
        'Return the names by kind: `dirs`, `files` and `links`, and each of these again with `top_level_` before it.',
      ),
    saltenv: scalarText
      .optional()
      .describe(
        "The environment of the state tree in which a `salt://` address is looked up. Without it, the job's own.",
      ),
    source_hash: scalarText
      .optional()
      .describe(
        'The sum that the archive must have, such as `sha256=SUM`, or the address of a file of sums.',
      ),
    use_etag: flag
      .default(false)
      .describe("Use an earlier download if the server's ETag is the same as before."),
  },
  effect: 'reads-host',
  async run(args, outer) {
    const { name, archive_format, strip_components, verbose, saltenv, source_hash } = args;
    const context = { ...outer, saltenv: saltenv ?? outer.saltenv };
    const hash = source_hash ? await resolveHash(context, name, source_hash) : undefined;
    const reuse = args.use_etag ? 'by-etag' : undefined;
    const file = await fetchSource(context, name, { hash, reuse });
    if (!file) throw notFound(context, name);
    const format = await loadFormat(archive_format ?? guessFormat(nameIn(name)));
    const members = await format.list({ path: resolve(file.path), options: [] });
    if (args.clean) forgetSource(context, name, hash);
    const namesOf = (kind?: Member['kind']): string[] =>
      members
        .filter((member) => (kind ?? member.kind) === member.kind)
        .map(listedName)
        .map((path) => path.split('/').slice(strip_components).join('/'))
        .filter(Boolean)
        .sort(compareText);
    if (!verbose) return namesOf();
    const [dirs, files, links] = [namesOf('folder'), namesOf('file'), namesOf('link')];
    const top = (names: string[]): string[] => names.filter((path) => !/\/./.test(path));
    const implied = namesOf().flatMap((path) => /^[^/]+\/(?=.)/.exec(path) ?? []);
    return dict({
      dirs,
      files,
      links,
      top_level_dirs: [...new Set([...top(dirs), ...implied])].sort(compareText),
      top_level_files: top(files),
      top_level_links: top(links),
    });
  },
});

export const unzip = defineFunction({
  summary: 'Unpack a zip archive into a folder, and return the names of its members.',
  args: {
    zip_file: anyPath.describe("The archive's path on the minion."),
    dest: anyPath.describe('The folder to unpack into. It is created if it is missing.'),
    excludes: unsupported,
    options: scalarText
      .default('')
      .describe(
        'Options for `unzip`, such as `-n`. Those that name another folder or compare dates are refused.',
      ),
    template: unsupported,
    runas: unsupported,
    trim_output: z
      .union([whole, flag])
      .default(false)
      .describe('The most names to return. True means 100, and False no limit.'),
    password: scalarText.optional().describe('The password of an encrypted archive.'),
    extract_perms: flag
      .default(true)
      .describe(
        'Give the members the modes that the archive records. False has no effect with `options`, or on an encrypted archive.',
      ),
  },
  effect: 'changes-host',
  heavy: true,
  async run(args, { signal }) {
    const format = await loadFormat('zip');
    const reading = {
      ...args,
      path: resolve(args.zip_file),
      options: splitWords(args.options),
      signal,
    };
    const members = await format.list(reading);
    return trimmed(
      await extract({ format, reading, members, target: resolve(args.dest) }),
      args.trim_output,
      true,
    );
  },
});

function expandSource(source: string): string[] {
  const found = isGlob(source) && source.startsWith('/') ? expandPath(source) : [];
  return found.length > 0 ? found : [source];
}

const zipParameters = {
  zip_file: anyPath.describe('The path of the archive to write.'),
  sources: takes(
    'list, or text with commas',
    commaList(scalarText).describe('The files and folders to add. An absolute path may be a glob.'),
  ),
  template: unsupported,
  cwd: anyPath
    .optional()
    .describe('The folder in which `zip` runs, so that `sources` may be relative to it.'),
  runas: unsupported,
};

function addToZip(
  path: string,
  sources: string[],
  cwd: string | undefined,
  context: Context,
): Promise<string[]> {
  const paths = sources.flatMap(expandSource);
  // Without --must-match, `zip` only warns of a source that is missing.
  return linesFrom(
    [requireProgram('zip'), '-r', '--must-match', path, '--', ...paths],
    context,
    cwd,
  );
}

export const cmd_zip = defineFunction({
  summary:
    'Add files and folders to a new or existing zip archive with `zip`, and return the lines that it prints.',
  args: zipParameters,
  effect: 'changes-host',
  run: ({ zip_file, sources, cwd }, context) =>
    addToZip(resolve(cwd ?? '', zip_file), sources, cwd, context),
});

export const zip = defineFunction({
  summary:
    'Create a zip archive of files and folders with `zip`, in place of any old one, and return the names of its members.',
  args: { ...zipParameters, zip64: noEffect },
  effect: 'changes-host',
  async run({ zip_file, sources, cwd }, context) {
    const path = resolve(zip_file);
    // `zip` would add to an archive that is there.
    await withPrivateFolder(dirname(path), async (folder) => {
      const made = join(folder, 'new.zip');
      await addToZip(made, sources, cwd, context);
      await writeAtomic(path, contentOf({ path: made }));
    });
    const members = await (await loadFormat('zip')).list({ path, options: [] });
    return members.map(listedName);
  },
});

export const tar = defineFunction({
  summary: 'Run `tar` to create, list or unpack an archive, and return the lines that it prints.',
  args: {
    options: scalarText.describe(
      'The options for `tar`, such as `czf` or `xf`. They must end with `f`, since `tarfile` comes next.',
    ),
    tarfile: anyPath.describe('The path of the archive.'),
    sources: takes(
      'list, or text with commas',
      commaList(scalarText)
        .default([])
        .describe('The files and folders to add or unpack. An absolute path may be a glob.'),
    ),
    dest: anyPath.optional().describe('The folder to unpack into, which is passed as `-C`.'),
    cwd: anyPath.optional().describe('The folder in which `tar` runs.'),
    template: unsupported,
    runas: unsupported,
  },
  effect: 'changes-host',
  run({ options, tarfile, sources, dest, cwd }, context) {
    const paths = sources.flatMap(expandSource);
    return linesFrom(
      ['tar', ...splitWords(options), tarfile, ...(dest ? ['-C', dest] : []), ...paths],
      context,
      cwd,
    );
  },
});

const gzipParameters = {
  template: unsupported,
  runas: unsupported,
  options: scalarText
    .default('')
    .describe('Options for the program, such as `-k` to keep the original file.'),
};

/** These programs say what they did on stderr, as for `-v`. */
async function remarksOf(argv: string[], { signal }: Context): Promise<string[]> {
  const { code, stdout, stderr } = await runProcess(argv, { signal });
  if (code !== 0)
    throw new BrineError(`${argv[0]} failed with status ${code}: ${stderr.toString().trim()}`);
  return `${stdout.toString()}${stderr.toString()}`.split('\n').filter(Boolean);
}

export const gzip = defineFunction({
  summary:
    'Compress a file with `gzip`, which replaces it with `NAME.gz`, and return the lines that it prints.',
  args: { sourcefile: anyPath.describe('The path of the file to compress.'), ...gzipParameters },
  effect: 'changes-host',
  run: ({ sourcefile, options }, context) =>
    remarksOf(['gzip', ...splitWords(options), '--', sourcefile], context),
});

export const gunzip = defineFunction({
  summary:
    'Uncompress a file with `gunzip`, which replaces it with one that lacks the `.gz`, and return the lines that it prints.',
  args: { gzipfile: anyPath.describe('The path of the compressed file.'), ...gzipParameters },
  effect: 'changes-host',
  run: ({ gzipfile, options }, context) =>
    remarksOf(['gunzip', ...splitWords(options), '--', gzipfile], context),
});
