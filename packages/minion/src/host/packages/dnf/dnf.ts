import { BrineError } from '@brine/common/errors/error.ts';
import { flagsFor } from '../../flags.ts';
import type { Output } from '../../program.ts';
import type { PackageOptions } from '../options.ts';
import { PackagePrograms } from '../programs.ts';
import { pathsIn, stampOf } from '../stamp.ts';
import type { Choice, SystemFactory } from '../system.ts';
import { versionsByName } from '../version.ts';
import {
  describeRpms,
  LISTING,
  normalizeRpm,
  parseListing,
  readInventory,
  splitArchitecture,
} from './database.ts';
import { OVERRIDE_FOLDERS, REPOSITORY_FOLDERS } from './repo-files.ts';
import { compareRpmVersions } from './version.ts';

/** The exit status of `check-update` when updates are available. */
const HAS_UPDATES = 100;

/** Matches a held package in `versionlock list` of dnf 4 or 5, but not an exclusion. */
const HELD = /^[^!\s]\S*(?=-\d+:\S+$)|(?<=^Package name: )\S+$(?!\nevr != )/gm;

function selectionFlags(options: PackageOptions): string[] {
  const { fromrepo, disableexcludes } = options;
  const each = (flag: string, values: readonly string[] = []): string[] =>
    values.filter(Boolean).map((value) => `${flag}=${value}`);
  return [
    ...each('--disablerepo', fromrepo ? ['*'] : options.disablerepo),
    ...each('--enablerepo', fromrepo ? [fromrepo] : options.enablerepo),
    // dnf 5 has no `--disableexcludes`, and its word for `all` is `*`.
    ...each('--setopt=disable_excludes', [disableexcludes?.replace(/^all$/, 'all,*') ?? '']),
    ...each('--setopt', options.setopt),
    ...each('--exclude', options.exclude),
    ...flagsFor({ '--setopt=obsoletes=False': options.obsoletes === false }),
  ];
}

function actionFlags(options: PackageOptions): string[] {
  return flagsFor({
    '--nogpgcheck': options.skip_verify,
    '--downloadonly': options.download_only,
    '--setopt=install_weak_deps=False': options.install_recommends === false,
  });
}

function wordFor({ name, version, file }: Choice): string {
  const [bare, suffix] = splitArchitecture(name);
  return file ?? (version ? `${bare}-${version}${suffix}` : name);
}

export const openDnf: SystemFactory = (host, options, arch) => {
  const programs = new PackagePrograms(host, options);
  const normalize = (name: string): string => normalizeRpm(name, arch);
  const dnf = ['dnf', '--quiet', '--assumeyes', ...selectionFlags(options)];

  const rpmQuery = (words: string[], allowed?: number[]): Promise<Output> =>
    programs.ask(['rpm', '--query', ...words], allowed);
  const kinds = flagsFor({ '--security': options.security });

  async function transact(command: string, ...words: string[]): Promise<void> {
    await programs.act([...dnf, command, ...actionFlags(options), ...words]);
  }

  async function repoquery(...words: string[]): Promise<Map<string, string[]>> {
    const argv = [...dnf, 'repoquery', '--queryformat', LISTING, ...words];
    const { stdout } = await programs.ask(argv);
    return versionsByName(parseListing(stdout, arch), compareRpmVersions);
  }

  return {
    kind: 'dnf',
    compare: compareRpmVersions,
    normalize,

    inventory: () => readInventory(programs, arch),
    describe: (names) => describeRpms(programs, arch, names),
    provides: async (name) => (await rpmQuery(['--whatprovides', '--', name], [1])).code === 0,
    async inspect(file) {
      const flags = ['--package', '--nomanifest', '--nosignature', '--queryformat', LISTING];
      const [found] = parseListing((await rpmQuery([...flags, '--', file])).stdout, arch);
      if (!found) throw new BrineError(`${file} is not a package`);
      return found;
    },
    files: async (name) => (await rpmQuery(['--list', '--', name])).stdout.match(/^\/.*/gm) ?? [],
    async owner(path) {
      const flags = ['--file', '--queryformat', '%{name}\n'];
      const { code, stdout } = await rpmQuery([...flags, '--', path], [1]);
      return code === 0 ? stdout.split('\n')[0] : undefined;
    },
    async holds() {
      const { stdout } = await programs.ask([...dnf, 'versionlock', 'list']);
      return [...new Set(stdout.match(HELD))];
    },

    repositoryStamp: () => stampOf([...REPOSITORY_FOLDERS, ...OVERRIDE_FOLDERS].flatMap(pathsIn)),
    async refresh(strict) {
      const flags = flagsFor({ '--setopt=*.skip_if_unavailable=False': strict });
      // Status 1 is tolerated: the metadata is marked as expired, so its next use fails.
      const allowed = strict ? [HAS_UPDATES] : [HAS_UPDATES, 1];
      const { code, stderr } = await programs.ask(
        [...dnf, ...flags, '--refresh', 'check-update'],
        allowed,
      );
      if (code === 1) host.log.warn(stderr.trim());
      return code === 0 ? null : code === HAS_UPDATES;
    },
    async offers(names) {
      const found = await repoquery('--available', ...names);
      return new Map(
        Array.from(found, ([name, versions]) => [
          name,
          { candidate: versions.at(-1), versions: versions.toReversed() },
        ]),
      );
    },
    async upgrades() {
      const { stdout } = await programs.ask([...dnf, 'check-update', ...kinds], [HAS_UPDATES]);
      // A long name pushes the rest of its row onto the next line.
      const rows = stdout
        .replace(/^Obsoleting .*/ms, '')
        .matchAll(/^(\S+\.\w+)\s+(\S+-\S+)\s+\S+ *$/gm);
      return new Map(Array.from(rows, ([, name = '', version = '']) => [normalize(name), version]));
    },

    async install(choices, mode) {
      const { installed } = await readInventory(programs, arch);
      const wanted = choices.filter(({ name }) => !options.only_upgrade || installed.has(name));
      if (wanted.length > 0)
        await transact(mode, '--best', '--allowerasing', ...wanted.map(wordFor));
    },
    remove: (choices) => transact('remove', ...choices.map(wordFor)),
    upgrade: (names = []) => transact('upgrade', ...kinds, ...names),
    unneeded: async () => [...(await repoquery('--unneeded')).keys()],
    autoremove: () => transact('autoremove'),
    async setHeld(names, held) {
      await programs.act([...dnf, 'versionlock', held ? 'add' : 'delete', ...names]);
    },
  };
};
