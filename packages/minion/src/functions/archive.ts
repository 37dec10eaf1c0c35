import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { expandPath } from '@brine/common/files/expand-path.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import { noEffect, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { isGlob } from '@brine/common/text/glob.ts';
import { compareText } from '@brine/common/values/compare.ts';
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

async function linesFrom(argv: string[], { signal }: Context, cwd?: string): Promise<string[]> {
  return (await runChecked(argv, { cwd, signal })).split('\n').filter(Boolean);
}

const listedName = ({ kind, name }: Member): string => (kind === 'folder' ? `${name}/` : name);

export const list = defineFunction({
  summary: 'List what a tar or zip archive holds.',
  args: {
    name: scalarText,
    archive_format: z.enum(['tar', 'zip']).optional(),
    options: noEffect,
    strip_components: whole.default(0),
    clean: flag.default(false),
    verbose: flag.default(false),
    saltenv: scalarText.optional(),
    source_hash: scalarText.optional(),
    use_etag: flag.default(false),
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
  summary: 'Unpack a zip archive into a folder.',
  args: {
    zip_file: anyPath,
    dest: anyPath,
    excludes: unsupported,
    options: scalarText.default(''),
    template: unsupported,
    runas: unsupported,
    trim_output: z.union([whole, flag]).default(false),
    password: scalarText.optional(),
    extract_perms: flag.default(true),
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
  zip_file: anyPath,
  sources: commaList(scalarText),
  template: unsupported,
  cwd: anyPath.optional(),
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
  summary: 'Add files and folders to a zip archive with `zip`, and give what it prints.',
  args: zipParameters,
  effect: 'changes-host',
  run: ({ zip_file, sources, cwd }, context) =>
    addToZip(resolve(cwd ?? '', zip_file), sources, cwd, context),
});

export const zip = defineFunction({
  summary: 'Make a zip archive of files and folders with `zip`, and give its members.',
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
  summary: 'Run tar with the given options, as in `archive.tar czf /tmp/etc.tgz /etc`.',
  args: {
    options: scalarText,
    tarfile: anyPath,
    sources: commaList(scalarText).default([]),
    dest: anyPath.optional(),
    cwd: anyPath.optional(),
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
  options: scalarText.default(''),
};

export const gzip = defineFunction({
  summary: 'Compress a file in place with gzip.',
  args: { sourcefile: anyPath, ...gzipParameters },
  effect: 'changes-host',
  run: ({ sourcefile, options }, context) =>
    linesFrom(['gzip', ...splitWords(options), '--', sourcefile], context),
});

export const gunzip = defineFunction({
  summary: 'Uncompress a gzip file in place.',
  args: { gzipfile: anyPath, ...gzipParameters },
  effect: 'changes-host',
  run: ({ gzipfile, options }, context) =>
    linesFrom(['gunzip', ...splitWords(options), '--', gzipfile], context),
});
