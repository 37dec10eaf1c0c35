import { resolve } from 'node:path';
import * as z from 'zod';
import { runChecked } from '@brine/common/process/run.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { noEffect, unsupported } from '../api/bind-arguments.ts';
import type { Context } from '../api/context.ts';
import { defineFunction } from '../api/define-function.ts';
import { expandPath } from '@brine/common/files/expand-path.ts';
import { isGlob } from '@brine/common/text/glob.ts';
import { commaList } from '../host/command-options.ts';
import { splitWords } from '../host/command.ts';
import { extract, guessFormat, loadFormat, trimmed } from '../host/files/archive/extract.ts';
import type { Member } from '../host/files/archive/members.ts';
import { anyPath } from '../host/files/parameters.ts';
import { notFound } from '../sources/choose.ts';
import { nameIn } from '../sources/download.ts';
import { fetchSource } from '../sources/fetch.ts';

async function linesFrom(argv: string[], { signal }: Context, cwd?: string): Promise<string[]> {
  return (await runChecked(argv, { cwd, signal })).split('\n').filter(Boolean);
}

export const list = defineFunction({
  summary: 'List what a tar or zip archive holds.',
  args: {
    name: scalarText,
    archive_format: z.enum(['tar', 'zip']).optional(),
    options: noEffect,
    strip_components: whole.default(0),
    clean: noEffect,
    verbose: flag.default(false),
    saltenv: scalarText.optional(),
    source_hash: scalarText.optional(),
  },
  effect: 'reads-host',
  async run({ name, archive_format, strip_components, verbose, saltenv, source_hash }, outer) {
    const context = { ...outer, saltenv: saltenv ?? outer.saltenv };
    const file = await fetchSource(context, name, { hash: source_hash });
    if (!file) throw notFound(context, name);
    const format = await loadFormat(archive_format ?? guessFormat(nameIn(name)));
    const members = await format.list({ path: resolve(file.path), options: [] });
    const namesOf = (kind?: Member['kind']): string[] =>
      members
        .filter((member) => (kind ?? member.kind) === member.kind)
        .map((member) => (member.kind === 'folder' ? `${member.name}/` : member.name))
        .map((path) => path.split('/').slice(strip_components).join('/'))
        .filter(Boolean)
        .sort(compareText);
    if (!verbose) return namesOf();
    const [dirs, files, links] = [namesOf('folder'), namesOf('file'), namesOf('link')];
    const top = (names: string[]): string[] => names.filter((path) => !/\/./.test(path));
    return dict({
      dirs,
      files,
      links,
      top_level_dirs: top(dirs),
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
    const paths = sources.flatMap((source) => {
      const found = isGlob(source) && source.startsWith('/') ? expandPath(source) : [];
      return found.length > 0 ? found : [source];
    });
    return linesFrom(
      ['tar', ...splitWords(options), tarfile, ...paths, ...(dest ? ['-C', dest] : [])],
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
