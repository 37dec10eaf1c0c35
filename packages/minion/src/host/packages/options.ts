import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, numeric, scalarText } from '@brine/common/values/schemas.ts';
import { commandOptions } from '../command-options.ts';
import { commaList, optionalName, triState } from '../parameters.ts';

const words = commaList(scalarText).optional();

/** Which repositories are asked. As in Salt, each system heeds only the options that it has. */
export const repositoryOptions = {
  fromrepo: optionalName,
  cache_valid_time: numeric.optional(),
  enablerepo: words,
  disablerepo: words,
  disableexcludes: optionalName,
  setopt: words,
};

/** How packages are installed, upgraded and removed. */
export const actionOptions = {
  ...repositoryOptions,
  skip_verify: flag.optional(),
  ignore_epoch: triState,
  install_recommends: flag.optional(),
  only_upgrade: flag.optional(),
  force_yes: flag.optional(),
  force_conf_new: flag.optional(),
  allow_downgrades: flag.optional(),
  update_holds: flag.optional(),
  env: commandOptions.env,
  runas: commandOptions.runas,
  normalize: flag.optional(),
  root: unsupported,
  // Options for other operating systems, which cross-platform formulas pass everywhere.
  batch: noEffect,
  force: noEffect,
  update: noEffect,
  // The old name of `fromrepo`.
  repo: optionalName,
};

/** Which upgrades are wanted. Salt hands dnf any other keyword too, as an option. */
export const upgradeOptions = {
  security: flag.optional(),
  exclude: words,
  obsoletes: flag.optional(),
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
