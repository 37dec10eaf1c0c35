import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, numeric, scalarText } from '@brine/common/values/schemas.ts';
import { commandOptions } from '../command-options.ts';
import { commaList, optionalName, triState } from '../parameters.ts';

const words = takes('list, or text with commas', commaList(scalarText).optional());

/** Which repositories are asked. As in Salt, each system heeds only the options that it has. */
export const repositoryOptions = {
  fromrepo: optionalName.describe(
    'On apt, the release to prefer, such as `bookworm-backports`. On dnf, the id of the only repository to use.',
  ),
  cache_valid_time: numeric
    .optional()
    .describe(
      'On apt, skips a refresh if the package lists changed less than this many seconds ago.',
    ),
  enablerepo: words.describe(
    'On dnf, the ids of disabled repositories to use as well. `fromrepo` overrides it.',
  ),
  disablerepo: words.describe(
    'On dnf, the ids of repositories to leave out. `fromrepo` overrides it.',
  ),
  disableexcludes: optionalName.describe(
    'On dnf, turns off the configured excludes of `main`, of `all`, or of the repository with this id.',
  ),
  setopt: words.describe('On dnf, settings to pass with `--setopt`, each as `NAME=VALUE`.'),
};

/** How packages are installed, upgraded and removed. */
export const actionOptions = {
  ...repositoryOptions,
  skip_verify: flag.optional().describe('Accepts packages without checking their signatures.'),
  ignore_epoch: triState.describe(
    'Whether a wanted version is compared without its epoch, the `1:` of `1:2.0`. Unless given, the epoch counts only if the wanted version has one, or has `<` or `>`.',
  ),
  install_recommends: flag
    .optional()
    .describe(
      'False leaves out recommended packages, which dnf calls weak dependencies. Unless given, the configuration of apt or dnf decides.',
    ),
  only_upgrade: flag
    .optional()
    .describe('Upgrades the named packages that are installed, and does not install the others.'),
  force_yes: flag
    .optional()
    .describe('On apt, passes `--force-yes`, which overrides its safety checks.'),
  force_conf_new: flag
    .optional()
    .describe(
      "On apt, replaces a configuration file that you have edited with the package's new one. Otherwise yours stays.",
    ),
  allow_downgrades: flag
    .optional()
    .describe(
      'On apt, lets packages go to an older version. An install that names a version or a package file may always do so.',
    ),
  update_holds: flag
    .optional()
    .describe(
      'On dnf, lets an install change the version of a held package that it names. On apt it always may. The hold stays.',
    ),
  env: takes(
    'mapping, or a list of them',
    commandOptions.env.describe(
      'Environment variables for the package tools, such as `{ACCEPT_EULA: Y}`.',
    ),
  ),
  runas: commandOptions.runas.describe(
    "The user who runs the commands that change packages, in place of the minion's own.",
  ),
  normalize: flag
    .optional()
    .describe(
      "Drops the host's own architecture from a name, so that `curl:amd64` is `curl`. On unless False.",
    ),
  root: unsupported,
  // Options for other operating systems, which cross-platform formulas pass everywhere.
  batch: noEffect,
  force: noEffect,
  update: noEffect,
  repo: optionalName.describe('An older name for `fromrepo`.'),
};

/** Which upgrades are wanted. Salt hands dnf any other keyword too, as an option. */
export const upgradeOptions = {
  security: flag
    .optional()
    .describe('On dnf, applies only security updates. On apt, True is an error.'),
  exclude: words.describe(
    'On dnf, the names or globs of packages not to upgrade. On apt it is an error.',
  ),
  obsoletes: flag
    .optional()
    .describe('On dnf, False stops a package from being replaced by another that obsoletes it.'),
  minimal: unsupported,
  bugfix: unsupported,
  enhancement: unsupported,
  advisory: unsupported,
  cve: unsupported,
};

export interface PackageOptions extends Partial<
  Arguments<typeof actionOptions & typeof upgradeOptions>
> {
  readonly reinstall?: boolean;
  readonly dist_upgrade?: boolean;
  readonly download_only?: boolean;
}
