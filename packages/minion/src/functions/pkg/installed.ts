import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, restArguments, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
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
  summary:
    'Compare two versions as dpkg or rpm does. Returns -1 if the first is older, 0 if they are equal, and 1 if it is newer.',
  args: {
    pkg1: scalarText.describe(
      'The first version, such as `1.2-3`. Quote one that YAML would read as a number.',
    ),
    pkg2: scalarText.describe('The version to compare it with.'),
    ignore_epoch: off.describe('Compares them without their epochs, the `1:` of `1:2.0`.'),
  },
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
  args: {
    name: scalarText.describe('A name such as `curl:amd64` on apt, or `curl.x86_64` on dnf.'),
  },
  effect: 'pure',
  run: async ({ name }, context) => (await openPackages(context)).normalize(name),
});

export const list_pkgs = reader(
  'The version of each installed package, by name.',
  {
    versions_as_list: off.describe(
      "Gives each package's versions as a list, in place of text with commas.",
    ),
    removed: off.describe(
      'On apt, lists instead the packages that were removed but left their configuration files.',
    ),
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
  'The installed version of a package, or empty text if it is not installed. Several names, or a glob, give a mapping.',
  {
    names: restArguments.describe('The names of packages, or globs that contain `*`.'),
    versions_as_list: off.describe(
      "Gives each package's versions as a list, in place of text with commas.",
    ),
    use_context: noEffect,
  },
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

export const info_installed: FunctionDefinition = {
  ...reader(
    'The details of installed packages, such as version, description and date of installation, by name.',
    {
      names: restArguments.describe(
        'The names or globs of packages. With none, every installed package is described.',
      ),
      attr: takes(
        'list, or text with commas',
        commaList(scalarText)
          .optional()
          .describe('The only details to give, such as `version,install_date`.'),
      ),
      failhard: flag
        .default(true)
        .describe('Makes it an error if a name matches no installed package.'),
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
  ),
  differences: ["On apt, the details have no `license` or `build_date`. Salt's have both."],
};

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
  'The paths that installed packages own, as one sorted list under `files`.',
  {
    packages: restArguments.describe(
      'The names or globs of installed packages. With none, all are listed.',
    ),
  },
  async (system, { packages }) => {
    const files = new Set([...(await filesByPackage(system, packages)).values()].flat());
    return dict({ errors: [], files: [...files].sort(compareText) });
  },
);

export const file_dict = reader(
  'The paths that installed packages own, as a list for each package under `packages`.',
  {
    packages: restArguments.describe(
      'The names or globs of installed packages. With none, all are listed.',
    ),
  },
  async (system, { packages }) =>
    dict({ errors: [], packages: new Dict(await filesByPackage(system, packages)) }),
);

export const owner = reader(
  'The package that a file belongs to, or empty text. Several paths give a mapping.',
  { paths: restArguments.describe('The absolute paths to look up, such as `/usr/bin/curl`.') },
  async (system, { paths }) => {
    const answers = new Dict();
    for (const path of paths.map(str)) answers.set(path, (await system.owner(path)) ?? '');
    return paths.length > 0 ? oneOrAll(answers) : '';
  },
);

export const list_holds: FunctionDefinition = {
  ...reader(
    'The names of the packages that are held.',
    { pattern: unsupported, full: unsupported },
    async (system) => [...(await system.holds())],
  ),
  differences: [
    'It returns names, on both apt and dnf. Salt has it only on dnf, where it includes versions.',
  ],
};
