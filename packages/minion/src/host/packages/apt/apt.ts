import { BrineError } from '@brine/common/errors/error.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { statusOf } from '../../files/status.ts';
import { flagsFor } from '../../flags.ts';
import type { PackageOptions } from '../options.ts';
import { PackagePrograms } from '../programs.ts';
import { pathsIn, stampOf } from '../stamp.ts';
import type { Offer, Choice, SystemFactory } from '../system.ts';
import { describeDebs, normalizeDeb, readDatabase } from './database.ts';
import { SOURCES_FOLDER, SOURCES_LIST } from './source-files.ts';
import { compareDebVersions } from './version.ts';

/** Without it, a name that apt does not know is tried as a regular expression. */
const LITERAL_NAMES = ['-o', 'APT::Cmd::Pattern-Only=true'];

function actionFlags(options: PackageOptions): string[] {
  const conflicts = options.force_conf_new ? ['confnew'] : ['confold', 'confdef'];
  return [
    ...conflicts.flatMap((choice) => ['-o', `DPkg::Options::=--force-${choice}`]),
    ...flagsFor({
      '--install-recommends': options.install_recommends,
      '--no-install-recommends': options.install_recommends === false,
      '--only-upgrade': options.only_upgrade,
      '--allow-unauthenticated': options.skip_verify,
      '--allow-downgrades': options.allow_downgrades,
      '--force-yes': options.force_yes,
      '--download-only': options.download_only,
    }),
  ];
}

const wordFor = ({ name, version, file }: Choice): string =>
  file ?? (version ? `${name}=${version}` : name);

/** Each index that `apt-get update` names: True if fetched, None if unchanged, else False. */
function parseUpdate(output: string): Value {
  const lines = output.matchAll(/^(Get|Hit|Ign|Err):\d+ (.*?)(?: \[[^[]*B\])?$/gm);
  return new Dict(
    Array.from(lines, ([, verb, index = '']) => [index, verb === 'Hit' ? null : verb === 'Get']),
  );
}

function parsePolicy(output: string): [string, Offer][] {
  return output.split(/^(?=\S)/m).map((block) => {
    const name = /^(\S+):$/m.exec(block)?.[1] ?? '';
    const candidate = /^ {2}Candidate: ([^(\s]+)$/m.exec(block)?.[1];
    return [name, { candidate, versions: block.match(/(?<=^ (?:\*\*\*| {3}) )\S+/gm) ?? [] }];
  });
}

export const openApt: SystemFactory = (host, options, arch) => {
  if (options.security || options.exclude?.length) {
    throw new BrineError("'security' and 'exclude' are dnf's, and apt would upgrade every package");
  }
  const programs = new PackagePrograms(host, options);
  const normalize = (name: string): string => normalizeDeb(name, arch);
  const selection = [...LITERAL_NAMES, ...flagsFor({ '--target-release': options.fromrepo })];
  const upgrade = options.dist_upgrade ? 'dist-upgrade' : 'upgrade';

  async function aptGet(...words: string[]): Promise<void> {
    await programs.act(['apt-get', '-q', '-y', ...selection, ...actionFlags(options), ...words]);
  }

  async function simulate(command: string, step: RegExp): Promise<Map<string, string>> {
    const { stdout } = await programs.ask(['apt-get', '--simulate', ...selection, command]);
    return new Map(
      Array.from(stdout.matchAll(step), ([, name = '', version = '']) => [
        normalize(name),
        version,
      ]),
    );
  }

  return {
    kind: 'apt',
    compare: compareDebVersions,
    normalize,

    inventory: () => readDatabase(programs, arch),
    provides: async (name) => (await readDatabase(programs, arch)).provided.has(name),
    holds: async () => (await readDatabase(programs, arch)).held,
    describe: (names) => describeDebs(programs, arch, names),
    async inspect(file) {
      const format = '--showformat=${Package}:${Architecture} ${Version}';
      const { stdout } = await programs.ask(['dpkg-deb', '--show', format, '--', file]);
      const [name = '', version = ''] = stdout.split(' ');
      return { name: normalize(name), version };
    },
    async files(name) {
      const { stdout } = await programs.ask(['dpkg-query', '--listfiles', '--', name]);
      return stdout.match(/^\/.*/gm) ?? [];
    },
    async owner(path) {
      const { stdout } = await programs.ask(['dpkg-query', '--search', '--', path], [1]);
      return /^(?!diversion |local diversion )[^:\n]+/m.exec(stdout)?.[0];
    },

    repositoryStamp: () =>
      stampOf([SOURCES_LIST, ...pathsIn(SOURCES_FOLDER), '/var/lib/dpkg/arch']),
    async refresh(strict) {
      const age = Date.now() - (statusOf('/var/lib/apt/lists')?.mtimeMs ?? 0);
      if (options.cache_valid_time && age < options.cache_valid_time * 1000) return new Dict();
      const flags = strict ? ['-o', 'APT::Update::Error-Mode=any'] : [];
      return parseUpdate((await programs.act(['apt-get', '-q', ...flags, 'update'])).stdout);
    },
    async offers(names) {
      const argv = ['apt-cache', '-q', ...selection, 'policy', '--', ...names];
      const { stdout } = await programs.ask(argv);
      return new Map(parsePolicy(stdout).filter(([, { versions }]) => versions.length > 0));
    },
    upgrades: () => simulate(upgrade, /^Inst (\S+) (?:\[\S+\] )?\((\S+)/gm),

    install(choices, mode) {
      const flags = flagsFor({
        '--reinstall': mode === 'reinstall',
        '--allow-downgrades': choices.some(({ version, file }) => version ?? file),
      });
      return aptGet(...flags, 'install', '--', ...choices.map(wordFor));
    },
    remove: (choices, mode) => aptGet(mode, '--', ...choices.map(({ name }) => name)),
    upgrade: (names) =>
      names ? aptGet('--only-upgrade', 'install', '--', ...names) : aptGet(upgrade),
    unneeded: async () => [...(await simulate('autoremove', /^Remv (\S+)/gm)).keys()],
    autoremove: (purge) => aptGet(...flagsFor({ '--purge': purge }), 'autoremove'),
    async setHeld(names, held) {
      await programs.act(['apt-mark', held ? 'hold' : 'unhold', '--', ...names]);
    },
  };
};
