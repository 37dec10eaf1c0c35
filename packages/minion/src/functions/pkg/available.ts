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

/** The full names of what apt has only for another architecture, as `wine32` is `wine32:i386`. */
async function foreignNames(
  system: PackageSystem,
  names: readonly string[],
): Promise<Map<string, string>> {
  if (system.kind !== 'apt') return new Map();
  const { installed } = await system.inventory();
  const absent = names.filter((name) => !name.includes(':') && !installed.has(name));
  if (absent.length === 0) return new Map();
  const offers = await system.offers(absent);
  return new Map(Array.from(offers.keys(), (full) => [full.replace(/:.*/, ''), full]));
}

const refresh = on.describe('Refreshes the package lists first.');

export const refresh_db = defineFunction({
  summary:
    "Download the repositories' package lists. On apt it returns each index, with True if it was fetched, None if it is unchanged, and otherwise False. On dnf it returns True if there are updates, None if there are none, and False on failure.",
  args: {
    failhard: flag
      .default(false)
      .describe('Makes it an error if any repository cannot be reached.'),
    ...repositoryOptions,
  },
  effect: 'changes-host',
  probe: 'caches',
  async run(args, context) {
    const answer = await (await openPackages(context, args)).refresh(args.failhard);
    return new Outcome(answer, Number(answer === false));
  },
});

export const latest_version = defineFunction({
  summary:
    'The version that an install or upgrade of a package would bring, or empty text if there is none. Several names give a mapping.',
  args: {
    names: restArguments.describe('The packages to look up in the repositories.'),
    refresh,
    show_installed: flag
      .default(false)
      .describe("Gives the repositories' version even if it is no newer than the installed one."),
    ...repositoryOptions,
  },
  effect: 'reads-host',
  async run(args, context) {
    const names = packageNames(args.names);
    if (names.length === 0) return '';
    const system = await openRefreshed(context, args);
    const foreign = await foreignNames(system, names);
    const offered = (name: string): string => foreign.get(name) ?? name;
    const newer = await newerVersions(system, names.map(offered), args.show_installed);
    return oneOrAll(new Dict(names.map((name) => [name, newer.get(offered(name)) ?? ''])));
  },
});
export { latest_version as available_version };

export const upgrade_available = defineFunction({
  summary:
    'Whether the repositories offer a newer version of a package, or any version of one that is not installed.',
  args: {
    name: scalarText.describe('The package to look up in the repositories.'),
    refresh,
    ...repositoryOptions,
  },
  effect: 'reads-host',
  run: async (args, context) =>
    (await newerVersions(await openRefreshed(context, args), packageNames([args.name]))).size > 0,
});

export const list_upgrades = defineFunction({
  summary: 'The packages that an upgrade would install, each with its new version.',
  args: {
    refresh,
    dist_upgrade: on.describe('On apt, includes upgrades that must add or remove other packages.'),
    ...repositoryOptions,
  },
  effect: 'reads-host',
  run: async (args, context) => new Dict(await (await openRefreshed(context, args)).upgrades()),
});

export const list_repo_pkgs = defineFunction({
  summary: 'The versions that the repositories have of these packages, newest first.',
  args: {
    names: restArguments.describe('The names or globs of packages. At least one is needed.'),
    byrepo: unsupported,
    ...repositoryOptions,
  },
  effect: 'reads-host',
  async run(args, context) {
    if (args.names.length === 0) throw new BrineError('give the names of packages, or globs');
    const offers = await (await openPackages(context, args)).offers(packageNames(args.names));
    return new Dict(Array.from(offers, ([name, { versions }]) => [name, [...versions]]));
  },
});
