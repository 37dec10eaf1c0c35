import * as z from 'zod';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { commandOptions } from '../command-options.ts';
import { commaList, optionalName, unlessBlank } from '../parameters.ts';

export const texts = unlessBlank(commaList(scalarText));

/** A list, or one text with commas. A comma or semicolon before an operator is within a specifier. */
export const packageList = unlessBlank(
  z.union([
    z.array(scalarText),
    scalarText.transform((text) =>
      text
        .split(/,(?!\s*[<>=!~]|[^[]*\])/)
        .map((item) => item.trim().replace(/;(?=\s*[<>=!~])/g, ',')),
    ),
  ]),
);

/** Which pip runs, and how. */
export const pipParameters = {
  bin_env: optionalName,
  user: optionalName,
  cwd: optionalName,
  env_vars: commandOptions.env,
  use_vt: noEffect,
};

export const networkParameters = {
  log: optionalName,
  // False turns off the minion's own `proxy_host`.
  proxy: z.union([z.literal(false), scalarText]).optional(),
  timeout: optionalName,
};

const extraArguments = oneOrMany(anyValue).transform((items) =>
  items.flatMap((item) => (item instanceof Dict ? [...item].flat() : [item])).map(str),
);

export const uninstallParameters = {
  ...networkParameters,
  extra_args: unlessBlank(extraArguments),
};

export const installParameters = {
  ...networkParameters,
  requirements: texts,
  editable: texts,
  find_links: texts,
  index_url: optionalName,
  extra_index_url: texts,
  no_index: flag.optional(),
  target: optionalName,
  upgrade: flag.optional(),
  force_reinstall: flag.optional(),
  ignore_installed: flag.optional(),
  exists_action: optionalName,
  no_deps: flag.optional(),
  pre_releases: flag.optional(),
  cert: optionalName,
  trusted_host: texts,
  no_cache_dir: flag.optional(),
  cache_dir: optionalName,
  download_cache: optionalName,
  no_binary: texts,
  source: optionalName,
  global_options: texts,
  install_options: texts,
  extra_args: unlessBlank(extraArguments),
  repo: noEffect,
  // pip itself has dropped these.
  use_wheel: unsupported,
  no_use_wheel: unsupported,
  mirrors: unsupported,
  build: unsupported,
  download: unsupported,
  no_install: unsupported,
  no_download: unsupported,
  allow_all_external: unsupported,
  allow_external: unsupported,
  allow_unverified: unsupported,
  process_dependency_links: unsupported,
};
export type InstallOptions = Partial<Arguments<typeof installParameters>>;
