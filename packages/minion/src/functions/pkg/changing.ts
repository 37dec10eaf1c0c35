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

const name = scalarText.optional();
const { pkgs, sources, version } = targetParameters;

export const install = defineFunction({
  summary: 'Install or upgrade packages. Gives the old and new version of each that changed.',
  args: {
    name,
    refresh: off,
    ...actionOptions,
    ...targetParameters,
    reinstall: off,
    downloadonly: off,
    verify_ssl: flag.optional(),
    saltenv: scalarText.optional(),
    debconf: unsupported,
  },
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
    args: { name, pkgs, version, ...actionOptions },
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

export const remove = removal('remove', 'Remove packages.');
export const purge = removal('purge', 'Remove packages, and on apt their configuration files.');

export const upgrade = defineFunction({
  summary:
    'Upgrade every package, or only `name` or `pkgs`. `dist_upgrade` lets apt add and remove others.',
  args: {
    refresh: flag.default(true),
    dist_upgrade: off,
    name,
    pkgs,
    downloadonly: off,
    download_only: off,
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
  summary: 'Remove the packages that came as dependencies and are no longer needed, or list them.',
  args: { list_only: off, purge: off },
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
    args: { name, pkgs, sources },
    effect: 'changes-host',
    async run(args, context) {
      const system = await openPackages(context);
      const reports = await setHolds(system, namesOf(targetsOf(system, args)), held);
      return new Outcome(describeHolds(reports), Number(reports.some(({ result }) => !result)));
    },
  });
}

export const hold = holding(true, 'Keep packages from being upgraded.');
export const unhold = holding(false, 'Let held packages be upgraded again.');
