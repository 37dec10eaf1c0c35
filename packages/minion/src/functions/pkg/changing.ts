import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction, Outcome, type FunctionDefinition } from '../../define/define-function.ts';
import { describeHolds, setHolds } from '../../host/packages/holds.ts';
import { installPackages } from '../../host/packages/install.ts';
import { openPackages } from '../../host/packages/open.ts';
import { actionOptions, upgradeOptions } from '../../host/packages/options.ts';
import { namesOf, targetParameters, targetsOf } from '../../host/packages/targets.ts';
import {
  changesOrThrow,
  findRemovable,
  removePackages,
  transact,
  type Removal,
} from '../../host/packages/transaction.ts';
import { off } from '../../host/parameters.ts';
import { fetcher } from '../../sources/fetch.ts';
import { openRefreshed } from './available.ts';

const name = scalarText.optional().describe('The package, or several with commas between them.');
const { pkgs, sources, version } = targetParameters;

export const install = defineFunction({
  summary:
    'Install or upgrade packages. Returns the old and new version of each package that changed.',
  args: {
    name,
    refresh: off.describe('Refreshes the package lists first.'),
    ...actionOptions,
    ...targetParameters,
    reinstall: off.describe('Installs a package again if it is already there.'),
    downloadonly: off.describe(
      'Downloads the packages to the cache of apt or dnf, and installs nothing.',
    ),
    verify_ssl: flag
      .optional()
      .describe('Checks the certificate of an https address in `sources`. On unless False.'),
    saltenv: scalarText
      .optional()
      .describe('The environment in which to find the `salt://` files of `sources`.'),
    debconf: unsupported,
  },
  differences: [
    'On dnf, `only_upgrade` installs nothing new, and `install_recommends: False` leaves out weak dependencies. Salt ignores both there.',
  ],
  effect: 'changes-host',
  heavy: true,
  async run(args, context) {
    const system = await openRefreshed(context, { ...args, download_only: args.downloadonly });
    const fetch = fetcher(
      { ...context, saltenv: args.saltenv ?? context.saltenv },
      args.verify_ssl,
    );
    return changesOrThrow(await installPackages(fetch, system, targetsOf(system, args), args));
  },
});

function removal(mode: Removal, summary: string): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      name: name.describe(
        'The package, or a glob such as `php7.*`, or several with commas between them.',
      ),
      pkgs,
      version: version.describe(
        'Removes `name` only if its installed version fits this: exact (`1.2-3`), a wildcard (`1.2*`) or comparisons (`<2`). It does not apply to `pkgs`.',
      ),
      ...actionOptions,
    },
    effect: 'changes-host',
    heavy: true,
    async run(args, context) {
      const system = await openPackages(context, args);
      const choices = await findRemovable(system, targetsOf(system, args), mode, args.ignore_epoch);
      return choices.length > 0
        ? changesOrThrow(await removePackages(system, choices, mode))
        : new Dict();
    },
  });
}

export const remove = removal(
  'remove',
  'Remove packages. Returns the old and new version of each package that changed.',
);
export const purge = removal(
  'purge',
  'Remove packages, and on apt their configuration files too. Returns what changed.',
);

export const upgrade = defineFunction({
  summary:
    'Upgrade every package, or only `name` or `pkgs`. Returns the old and new version of each package that changed.',
  args: {
    refresh: flag.default(true).describe('Refreshes the package lists first.'),
    dist_upgrade: off.describe(
      'On apt, lets an upgrade of every package add and remove others, as `apt-get dist-upgrade` does.',
    ),
    name,
    pkgs: pkgs.describe('The names of several packages, in place of `name`.'),
    downloadonly: off.describe(
      'Downloads the upgrades to the cache of apt or dnf, and installs nothing.',
    ),
    download_only: off.describe('Another name for `downloadonly`.'),
    ...actionOptions,
    ...upgradeOptions,
  },
  effect: 'changes-host',
  heavy: true,
  async run(args, context) {
    const system = await openRefreshed(context, {
      ...args,
      download_only: args.downloadonly || args.download_only,
    });
    const names = args.name || args.pkgs ? namesOf(targetsOf(system, args)) : undefined;
    if (names?.length === 0) return new Dict();
    return changesOrThrow(await transact(system, 'upgrading', () => system.upgrade(names)));
  },
});

export const autoremove = defineFunction({
  summary:
    'Remove the packages that were installed as dependencies and are no longer needed. Returns what changed.',
  args: {
    list_only: off.describe('Returns the names of those packages, and removes nothing.'),
    purge: off.describe('On apt, deletes their configuration files too.'),
  },
  effect: 'changes-host',
  heavy: true,
  async run(args, context) {
    const system = await openPackages(context);
    if (args.list_only) return (await system.unneeded()).sort(compareText);
    return changesOrThrow(await transact(system, 'removing', () => system.autoremove(args.purge)));
  },
});

function holding(held: boolean, summary: string): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      name,
      pkgs: pkgs.describe('The names of several packages, in place of `name`.'),
      sources: sources.describe(
        'Items of `NAME: ADDRESS`, as `pkg.install` takes them. Only the names are used.',
      ),
    },
    effect: 'changes-host',
    async run(args, context) {
      const system = await openPackages(context);
      const reports = await setHolds(system, namesOf(targetsOf(system, args)), held);
      return new Outcome(describeHolds(reports), Number(reports.some(({ result }) => !result)));
    },
  });
}

export const hold = holding(
  true,
  'Hold packages, so that upgrades pass them over. Returns a result for each. On dnf this needs the versionlock plugin.',
);
export const unhold = holding(
  false,
  'Let held packages be upgraded again. Returns a result for each.',
);
