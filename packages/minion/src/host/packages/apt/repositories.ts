import { dirname } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../../../api/context.ts';
import { redacted } from '../../../sources/request.ts';
import { isFile } from '../../files/status.ts';
import type { Repositories, RepositoryEdit, RepositoryOptions } from '../repositories.ts';
import { settingChanges, wantsEnabled } from '../settings.ts';
import { Tools } from '../tool.ts';
import { checkKeyOptions, hasKey, installKey } from './keys.ts';
import {
  lineSources,
  ListFile,
  SOURCES_FOLDER,
  SOURCES_LIST,
  stanzaSources,
  type FiledSource,
} from './source-files.ts';
import {
  describeSource,
  isSame,
  optionOf,
  overlaps,
  parseSource,
  withOption,
  type Source,
} from './source.ts';

/** The systems that have Launchpad's archives. Others go by the state's name, and ignore `ppa`. */
const WITH_PPAS = ['Ubuntu', 'Mint', 'neon'];

const allSources = (): FiledSource[] => [...lineSources(), ...stanzaSources()];

function describeFiled(source: FiledSource): Dict {
  return new Dict([
    ['file', source.file],
    ['enabled', !source.disabled],
    ...describeSource(source),
  ]);
}

function wantedSource(name: string, options: RepositoryOptions): Source {
  const given = parseSource(name);
  if (!given)
    throw new BrineError(
      `'${redacted(name)}' is not of the form 'deb [OPTIONS] URI SUITE COMPONENTS'`,
    );
  const { uri = given.uri, dist = given.dist, comps = given.comps, comments } = options;
  // apt refuses to run at all once it has such a line.
  if (dist.endsWith('/') === comps.length > 0) {
    throw new BrineError(
      'a suite needs components, unless it ends in a slash, when it can have none',
    );
  }
  const disabled = !(wantsEnabled(options) ?? !given.disabled);
  const source = {
    ...given,
    uri,
    dist,
    comps,
    disabled,
    comment: comments?.join(' ') ?? given.comment,
  };
  return withOption(
    withOption(source, 'arch', options.architectures?.join(',')),
    'signed-by',
    options.signedby,
  );
}

function checkFile(file: string): string {
  if (file === SOURCES_LIST || (dirname(file) === SOURCES_FOLDER && file.endsWith('.list')))
    return file;
  throw new BrineError(
    `file: apt reads one-line sources only from ${SOURCES_LIST} and ${SOURCES_FOLDER}/*.list`,
  );
}

/** Puts `wanted` in the place of `old` if they share a file, and else at the end of its own. */
async function saveSource(
  wanted: Source,
  old: FiledSource | undefined,
  file: string,
  clean = false,
): Promise<void> {
  const list = new ListFile(file);
  const inPlace = old?.file === file && !clean;
  const replacing = (by?: Source) => (source: Source) => (old && isSame(source, old) ? by : source);
  if (inPlace) list.rewrite(replacing(wanted));
  else (clean ? list.clear() : list).add(wanted);
  await list.save();
  if (old && old.file !== file) await new ListFile(old.file).rewrite(replacing()).save();
}

function planSource(
  context: Context,
  name: string,
  options: RepositoryOptions,
): RepositoryEdit | undefined {
  const wanted = wantedSource(name, options);
  const keyring = /^\/[^,]*$/.exec(optionOf(wanted, 'signed-by') ?? '')?.[0];
  checkKeyOptions(options, keyring);
  if (options.clean_file && !options.file) throw new BrineError("'clean_file' needs 'file'");
  const related = lineSources().filter((source) => overlaps(source, wanted));
  const active = related.filter(({ disabled }) => !disabled);
  // A commented copy of an entry does not count while the entry itself is there.
  const rivals = active.length > 0 ? active : related;
  const old = rivals.find((source) => isSame(source, wanted)) ?? rivals[0];
  const file = checkFile(options.file ?? old?.file ?? SOURCES_LIST);
  const lacksKey = hasKey(options) && keyring !== undefined && !isFile(keyring);
  const fits = old && isSame(old, wanted) && (!options.comments || old.comment === wanted.comment);
  if (fits && !lacksKey) return undefined;
  const changes = old && settingChanges(describeSource(old), describeSource(wanted));
  if (lacksKey) changes?.set('key', dict({ new: keyring, old: null }));
  return {
    changes,
    async save() {
      if (hasKey(options)) await installKey(context, options, keyring);
      await saveSource(wanted, old, file, options.clean_file);
    },
  };
}

/** What takes the named components out of every entry that has them. */
function planSourceRemoval(name: string): (() => Promise<void>) | undefined {
  const unwanted = parseSource(name);
  if (!unwanted) return undefined;
  const stanza = stanzaSources().find((source) => !source.disabled && overlaps(source, unwanted));
  if (stanza)
    throw new BrineError(`it is in ${stanza.file}, and Brine edits only one-line sources`);
  const files = new Set(
    lineSources()
      .filter((source) => overlaps(source, unwanted))
      .map(({ file }) => file),
  );
  const without = (source: Source): Source | undefined => {
    if (!overlaps(source, unwanted)) return source;
    const comps = source.comps.filter((comp) => !unwanted.comps.includes(comp));
    return comps.length > 0 && unwanted.comps.length > 0 ? { ...source, comps } : undefined;
  };
  if (files.size === 0) return undefined;
  return async () => {
    for (const file of files) await new ListFile(file).rewrite(without).save();
  };
}

const ppaSources = (ppa: string): FiledSource[] =>
  allSources().filter(
    ({ uri, disabled }) =>
      !disabled && /\/ppa\.launchpad(?:content)?\.net\/([^/]+\/[^/]+)/.exec(uri)?.[1] === ppa,
  );

export function aptRepositories(context: Context, grains: Dict): Repositories {
  const tools = new Tools(context, {});

  /** `owner/archive`, if the repository is one of Launchpad's. */
  function ppaOf(name: string, ppa?: string): string | undefined {
    const given =
      WITH_PPAS.includes(str(grains.get('os') ?? null)) && (ppa ?? /^ppa:.*/.exec(name)?.[0]);
    return given ? given.replace(/^ppa:/, '').replace(/^[^/]*$/, '$&/ppa') : undefined;
  }

  async function changePpa(ppa: string, ...flags: string[]): Promise<void> {
    await tools.act(['add-apt-repository', '--yes', '--no-update', ...flags, `ppa:${ppa}`]);
  }

  return {
    list() {
      const found = new Map<string, Dict[]>();
      for (const source of allSources())
        found.set(source.uri, [...(found.get(source.uri) ?? []), describeFiled(source)]);
      return new Dict(found);
    },
    get(name) {
      const [ppa, wanted] = [ppaOf(name), parseSource(name)];
      const [found] = ppa
        ? ppaSources(ppa)
        : allSources().filter((source) => wanted && overlaps(source, wanted));
      return found ? describeFiled(found) : new Dict();
    },
    planEdit(name, options) {
      for (const key of options.settings.keys())
        warnOnce(context.log, `${str(key)} has no effect on an apt repository`);
      const ppa = ppaOf(name, options.ppa);
      if (!ppa) return planSource(context, name, options);
      if (wantsEnabled(options) === false)
        throw new BrineError('Brine cannot disable a PPA; use pkgrepo.absent');
      return ppaSources(ppa).length > 0 ? undefined : { save: () => changePpa(ppa) };
    },
    planRemoval(name, options) {
      const ppa = ppaOf(name, options.ppa);
      const remove = ppa
        ? ppaSources(ppa).length > 0 && (() => changePpa(ppa, '--remove'))
        : planSourceRemoval(name);
      if (!remove) return undefined;
      return async () => {
        await remove();
        for (const id of options.keyid ?? [])
          await tools.ask(['apt-key', 'del', id.replace(/^-+/, '')]);
        return options.keyid ?? [];
      };
    },
  };
}
