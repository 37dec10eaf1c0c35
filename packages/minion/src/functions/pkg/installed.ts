import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, restArguments, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { functionsOf } from '../../define/functions-of.ts';
import { openPackages } from '../../host/packages/open.ts';
import type { PackageSystem } from '../../host/packages/system.ts';
import { versionText } from '../../host/packages/transaction.ts';
import { withoutEpoch } from '../../host/packages/version.ts';
import { commaList, off } from '../../host/parameters.ts';
import { oneOrAll, packageNames } from './answers.ts';

const { reader } = functionsOf({}, (context) => openPackages(context));

const shown = (versions: readonly string[], asList: boolean): Value =>
  asList ? [...versions] : versionText(versions);

export const version_cmp = defineFunction({
  summary: "-1, 0 or 1 as the first version is older, the same or newer, in the host's own order.",
  args: { pkg1: scalarText, pkg2: scalarText, ignore_epoch: off },
  effect: 'pure',
  async run({ pkg1, pkg2, ignore_epoch }, context) {
    const { compare } = await openPackages(context);
    return Math.sign(
      ignore_epoch ? compare(withoutEpoch(pkg1), withoutEpoch(pkg2)) : compare(pkg1, pkg2),
    );
  },
});

export const normalize_name = defineFunction({
  summary: "A package's name without its architecture, if that is the host's own.",
  args: { name: scalarText },
  effect: 'pure',
  run: async ({ name }, context) => (await openPackages(context)).normalize(name),
});

export const list_pkgs = reader(
  'The version of each installed package, or with `removed` of each that left its configuration.',
  {
    versions_as_list: off,
    removed: off,
    purge_desired: unsupported,
    attr: unsupported,
    root: unsupported,
    use_context: noEffect,
  },
  async (system, { versions_as_list, removed }) => {
    const { installed, residual } = await system.inventory();
    return new Dict(
      Array.from(removed ? residual : installed, ([name, versions]) => [
        name,
        shown(versions, versions_as_list),
      ]),
    );
  },
);

export const version = reader(
  'The installed version of a package, or empty text. Several names or a `*` give a mapping.',
  { names: restArguments, versions_as_list: off, use_context: noEffect },
  async (system, args) => {
    const { installed } = await system.inventory();
    const given = args.names.map(str);
    const names = given.flatMap((name) =>
      name.includes('*') ? [...installed.keys()].filter(globMatcher(name)) : name,
    );
    const answers = new Dict(
      names.map((name) => [
        name,
        shown(installed.get(system.normalize(name)) ?? [], args.versions_as_list),
      ]),
    );
    return given.some((name) => name.includes('*')) ? answers : oneOrAll(answers);
  },
);

/** The installed packages that `given` matches, or all. */
async function chooseInstalled(
  system: PackageSystem,
  given: readonly Value[],
  strict = true,
): Promise<string[]> {
  const installed = [...(await system.inventory()).installed.keys()];
  if (given.length === 0) return installed;
  return packageNames(given).flatMap((pattern) => {
    const found = installed.filter(globMatcher(system.normalize(pattern)));
    if (strict && found.length === 0) throw new BrineError(`Package ${pattern} is not installed`);
    return found;
  });
}

export const info_installed = reader(
  'The details of these installed packages, or of all. `attr` chooses among them.',
  {
    names: restArguments,
    attr: commaList(scalarText).optional(),
    failhard: flag.default(true),
    all_versions: unsupported,
    errors: noEffect,
  },
  async (system, { names, attr, failhard }) => {
    const chosen = await chooseInstalled(system, names, failhard);
    const found = new Dict();
    for (const [name, info] of chosen.length > 0 ? await system.describe(chosen) : []) {
      const seconds = info.get('install_date_time_t');
      if (typeof seconds === 'number')
        info.set('install_date', new Date(seconds * 1000).toISOString().replace('.000', ''));
      found.set(name, new Dict([...info].filter(([key]) => attr?.includes(str(key)) ?? true)));
    }
    return found;
  },
);

async function filesByPackage(
  system: PackageSystem,
  names: readonly Value[],
): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  for (const name of await chooseInstalled(system, names))
    found.set(name, await system.files(name));
  return found;
}

export const file_list = reader(
  'The files of these installed packages, or of all.',
  { packages: restArguments },
  async (system, { packages }) => {
    const files = new Set([...(await filesByPackage(system, packages)).values()].flat());
    return dict({ errors: [], files: [...files].sort(compareText) });
  },
);

export const file_dict = reader(
  '`pkg.file_list`, by package.',
  { packages: restArguments },
  async (system, { packages }) =>
    dict({ errors: [], packages: new Dict(await filesByPackage(system, packages)) }),
);

export const owner = reader(
  'The package that a file belongs to, or empty text. Several paths give a mapping.',
  { paths: restArguments },
  async (system, { paths }) => {
    const answers = new Dict();
    for (const path of paths.map(str)) answers.set(path, (await system.owner(path)) ?? '');
    return paths.length > 0 ? oneOrAll(answers) : '';
  },
);

export const list_holds = reader(
  'The names of the packages that are held.',
  { pattern: unsupported, full: unsupported },
  async (system) => [...(await system.holds())],
);
