import { BrineError } from '@brine/common/errors/error.ts';
import { restArguments, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';
import { newerVersions } from '../../host/packages/install.ts';
import { openPackages } from '../../host/packages/open.ts';
import { repositoryOptions, type PackageOptions } from '../../host/packages/options.ts';
import type { PackageSystem } from '../../host/packages/system.ts';
import { on } from '../../host/parameters.ts';
import { oneOrAll, packageNames } from './answers.ts';

export async function openRefreshed(
  context: Context,
  options: PackageOptions & { refresh: boolean },
): Promise<PackageSystem> {
  const system = await openPackages(context, options);
  if (options.refresh) await system.refresh();
  return system;
}

export const refresh_db = defineFunction({
  summary:
    "Fetch the repositories' lists of packages. With `failhard`, one that is out of reach is an error.",
  args: { failhard: flag.default(false), ...repositoryOptions },
  effect: 'changes-host',
  probe: 'caches',
  async run(args, context) {
    const answer = await (await openPackages(context, args)).refresh(args.failhard);
    return new Outcome(answer, Number(answer === false));
  },
});

export const latest_version = defineFunction({
  summary:
    'The version that an install or upgrade would bring, or empty text. Several names give a mapping.',
  args: {
    names: restArguments,
    refresh: on,
    show_installed: flag.default(false),
    ...repositoryOptions,
  },
  effect: 'reads-host',
  async run(args, context) {
    const names = packageNames(args.names);
    if (names.length === 0) return '';
    const newer = await newerVersions(
      await openRefreshed(context, args),
      names,
      args.show_installed,
    );
    return oneOrAll(new Dict(names.map((name) => [name, newer.get(name) ?? ''])));
  },
});
export { latest_version as available_version };

export const upgrade_available = defineFunction({
  summary: 'Whether `pkg.latest_version` has a version to give.',
  args: { name: scalarText, refresh: on, ...repositoryOptions },
  effect: 'reads-host',
  run: async (args, context) =>
    (await newerVersions(await openRefreshed(context, args), packageNames([args.name]))).size > 0,
});

export const list_upgrades = defineFunction({
  summary: 'The versions that an upgrade would install.',
  args: { refresh: on, dist_upgrade: on, ...repositoryOptions },
  effect: 'reads-host',
  run: async (args, context) => new Dict(await (await openRefreshed(context, args)).upgrades()),
});

export const list_repo_pkgs = defineFunction({
  summary: 'The versions that the repositories have of these packages, newest first.',
  args: { names: restArguments, byrepo: unsupported, ...repositoryOptions },
  effect: 'reads-host',
  async run(args, context) {
    if (args.names.length === 0) throw new BrineError('give the names of packages, or globs');
    const offers = await (await openPackages(context, args)).offers(packageNames(args.names));
    return new Dict(Array.from(offers, ([name, { versions }]) => [name, [...versions]]));
  },
});
