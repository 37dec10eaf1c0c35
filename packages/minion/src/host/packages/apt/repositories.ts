import { BrineError, unlessInvalid } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Host } from '../../host.ts';
import { redacted } from '../../network/web-address.ts';
import { PackagePrograms } from '../programs.ts';
import type {
  Repositories,
  RepositoryEdit,
  RepositoryOptions,
  RepositoryRun,
} from '../repositories.ts';
import { settingChanges, wantsEnabled } from '../settings.ts';
import { archiveKeyring, namedKeyring, orphanedKeyrings, writeKeyring } from './keyring.ts';
import {
  checkKeyOptions,
  keyOrigin,
  KeyUnreachable,
  keyringsWithout,
  RepositoryKey,
} from './keys.ts';
import { placeSource, removeSource } from './source-edits.ts';
import { SourceFiles, type FiledSource } from './source-files.ts';
import { describeSource, overlaps, parseSource, withOption, type Source } from './source.ts';

/** The systems that support PPAs. Others ignore `ppa`, and use the state's name. */
const WITH_PPAS = ['Ubuntu', 'Mint', 'neon'];

const allSources = (): FiledSource[] => new SourceFiles().sources();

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

const keyringFor = (source: Source): string => namedKeyring(source) ?? archiveKeyring(source);

/** The entries of the run's other states. An invalid one is skipped, and fails when it runs. */
function peersIn({ others }: RepositoryRun): (Source & { readonly key?: string })[] {
  return others.flatMap(([name, options]) => {
    const source = unlessInvalid(() => wantedSource(name, options));
    return source ? { ...source, key: keyOrigin(options) } : [];
  });
}

/** Whether to install the key. An installed key is kept if its server is down or insecure. */
async function needsKey(key: RepositoryKey, run: RepositoryRun): Promise<boolean> {
  try {
    if (await key.isCurrent()) return false;
    if (!key.isInstalled || !key.isForgeable) return true;
    run.warn(
      `key_url now gives another key, but not over https, so ${key.path} is kept. To take the new key, use https or salt://, or delete that file`,
    );
    return false;
  } catch (error) {
    if (!(error instanceof KeyUnreachable)) throw error;
    if (key.isInstalled) run.warn(`The key in ${key.path} could not be checked: ${error.message}`);
    return !key.isInstalled;
  }
}

async function planSource(
  host: Host,
  given: Source,
  options: RepositoryOptions & { readonly native: string },
  run: RepositoryRun,
): Promise<RepositoryEdit | undefined> {
  const { file, clean_file: clean, native } = options;
  if (clean && !file) throw new BrineError("'clean_file' needs 'file'");
  const [files, peers, origin] = [new SourceFiles(), peersIn(run), keyOrigin(options)];
  const ownKeyring = origin && archiveKeyring(given, '/etc/apt/keyrings');
  const { wanted, old } = placeSource(files, given, { native, file, clean, peers, ownKeyring });
  checkKeyOptions(options, wanted);
  const keyring = keyringFor(wanted);
  const isShared =
    keyring !== keyringFor(given) ||
    peers.some((peer) => peer.key && peer.key !== origin && keyringFor(peer) === keyring);
  const key = origin ? new RepositoryKey(host, run.fetch, options, keyring, isShared) : undefined;
  const edited = files.edited();
  // The key of a new entry is not fetched yet, as an earlier state may be what provides it.
  const lacksKey = key && old && (await needsKey(key, run));
  if (edited.length === 0 && !lacksKey) return undefined;
  const changes = old && settingChanges(describeSource(old), describeSource(wanted));
  if (changes?.size === 0 && edited.length > 0) changes.set('files', edited);
  if (lacksKey) changes?.set('key', key.describe());
  return {
    changes,
    async save() {
      if (edited.length > 0) await files.check(new PackagePrograms(host, {}));
      if (key && (lacksKey ?? !(await key.isCurrent()))) await key.install();
      await files.save();
      for (const path of orphanedKeyrings(files.sources())) await writeKeyring(path, []);
    },
  };
}

const ppaSources = (ppa: string): FiledSource[] =>
  allSources().filter(
    ({ uri, disabled }) =>
      !disabled && /\/ppa\.launchpad(?:content)?\.net\/([^/]+\/[^/]+)/.exec(uri)?.[1] === ppa,
  );

export function aptRepositories(host: Host, grains: Dict): Repositories {
  const programs = new PackagePrograms(host, {});
  const native = str(grains.get('osarch') ?? null);

  /** `owner/archive`, if the repository is one of Launchpad's. */
  function ppaOf(name: string, ppa?: string): string | undefined {
    const given =
      WITH_PPAS.includes(str(grains.get('os') ?? null)) && (ppa ?? /^ppa:.*/.exec(name)?.[0]);
    return given ? given.replace(/^ppa:/, '').replace(/^[^/]*$/, '$&/ppa') : undefined;
  }

  async function changePpa(ppa: string, ...flags: string[]): Promise<void> {
    await programs.act(['add-apt-repository', '--yes', '--no-update', ...flags, `ppa:${ppa}`]);
  }

  return {
    list() {
      const found = new Map<string, Dict[]>();
      for (const source of allSources())
        remembered(found, source.uri, () => []).push(describeFiled(source));
      return new Dict(found);
    },
    get(name) {
      const [ppa, wanted] = [ppaOf(name), parseSource(name)];
      const [found] = ppa
        ? ppaSources(ppa)
        : allSources().filter((source) => wanted && overlaps(source, wanted, native));
      return found ? describeFiled(found) : new Dict();
    },
    async planEdit(name, options, run) {
      for (const key of options.settings.keys())
        warnOnce(host.log, `${str(key)} has no effect on an apt repository`);
      const ppa = ppaOf(name, options.ppa);
      if (!ppa) return planSource(host, wantedSource(name, options), { ...options, native }, run);
      if (wantsEnabled(options) === false)
        throw new BrineError('Brine cannot disable a PPA; use pkgrepo.absent');
      return ppaSources(ppa).length > 0 ? undefined : { save: () => changePpa(ppa) };
    },
    planRemoval(name, options) {
      const ppa = ppaOf(name, options.ppa);
      const unwanted = ppa ? undefined : parseSource(name);
      const { keyid = [] } = options;
      const files = new SourceFiles();
      const removed = unwanted ? removeSource(files, unwanted, native) : [];
      const hasPpa = ppa && ppaSources(ppa).length > 0;
      const keyrings = keyringsWithout(unwanted, removed, files.sources(), keyid);
      if (!hasPpa && removed.length === 0 && keyrings.size === 0) return undefined;
      return async () => {
        await files.save();
        for (const [path, keys] of keyrings) await writeKeyring(path, keys);
        if (hasPpa) await changePpa(ppa, '--remove');
        return keyrings.size > 0 ? keyid : [];
      };
    },
  };
}
