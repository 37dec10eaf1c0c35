import * as z from 'zod';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { commandOptions } from '../command-options.ts';
import { commaList, optionalName, unlessBlank } from '../parameters.ts';

export const texts = takes('list, or text with commas', unlessBlank(commaList(scalarText)));

/** A list, or one text with commas. A comma or semicolon before an operator is within a specifier. */
export const packageList = takes(
  'list, or text with commas',
  unlessBlank(
    z.union([
      z.array(scalarText),
      scalarText.transform((text) =>
        text
          .split(/,(?!\s*[<>=!~]|[^[]*\])/)
          .map((item) => item.trim().replace(/;(?=\s*[<>=!~])/g, ',')),
      ),
    ]),
  ).describe('The packages, each as pip takes it, such as `requests>=2.31`.'),
);

/** Which pip runs, and how. */
export const pipParameters = {
  bin_env: optionalName.describe(
    "The folder of a virtual environment, or the path of a `pip` or `python` program. Unless given, the host's `python3 -m pip` is run.",
  ),
  user: optionalName.describe("The user who runs pip, in place of the minion's own."),
  cwd: optionalName.describe(
    'The folder in which pip runs, and from which it follows relative paths.',
  ),
  env_vars: takes(
    'mapping, or a list of them',
    commandOptions.env.describe('Environment variables for pip, such as `{CFLAGS: -O2}`.'),
  ),
  use_vt: noEffect,
};

export const networkParameters = {
  log: optionalName.describe('The path of a file to which pip appends a detailed log.'),
  proxy: z
    .union([z.literal(false), scalarText])
    .optional()
    .describe(
      "A proxy for pip, such as `http://proxy.example.com:3128`. Unless given, the minion's `proxy_host` is used. False turns that off.",
    ),
  timeout: takes(
    'number',
    optionalName.describe(
      'The seconds that pip waits on a silent connection. It does not limit the whole run.',
    ),
  ),
};

const extraArguments = oneOrMany(anyValue).transform((items) =>
  items.flatMap((item) => (item instanceof Dict ? [...item].flat() : [item])).map(str),
);

export const uninstallParameters = {
  ...networkParameters,
  extra_args: takes(
    'text or list',
    unlessBlank(extraArguments).describe(
      'More words for `pip uninstall`, one in each item. An item `OPTION: VALUE` gives two.',
    ),
  ),
};

export const installParameters = {
  ...networkParameters,
  requirements: texts.describe(
    'Requirements files to install from: `salt://` addresses, or paths on the minion that `user` can read.',
  ),
  editable: texts.describe(
    'Local projects or version-control addresses to install in editable mode, as `pip install -e` does.',
  ),
  find_links: texts.describe('Folders or web pages in which pip also looks for package files.'),
  index_url: optionalName.describe("The package index to use in place of pip's default one."),
  extra_index_url: texts.describe('Package indexes to use as well as the main one.'),
  no_index: flag
    .optional()
    .describe(
      'Uses no package index, so that packages come only from `find_links` or their own paths.',
    ),
  target: optionalName.describe(
    "A folder to install into, in place of the environment's own. Brine also looks there for what is installed.",
  ),
  upgrade: flag.optional().describe('Upgrades the packages to the newest versions that fit.'),
  force_reinstall: flag
    .optional()
    .describe('Reinstalls the packages every time, even if they are up to date.'),
  ignore_installed: flag
    .optional()
    .describe(
      'Installs the packages every time, over whatever is there, without uninstalling that first.',
    ),
  exists_action: optionalName.describe(
    'What pip does when a path that it needs exists: `s` to switch, `i` to ignore, `w` to wipe, `b` to back up or `a` to abort.',
  ),
  no_deps: flag.optional().describe("Does not install the packages' dependencies."),
  pre_releases: flag.optional().describe('Lets pip choose pre-release and development versions.'),
  cert: optionalName.describe(
    'The path of a PEM file with the certificate authorities that pip is to trust.',
  ),
  trusted_host: texts.describe(
    'Hosts, as `HOST` or `HOST:PORT`, that pip may use without valid HTTPS.',
  ),
  no_cache_dir: flag.optional().describe("Turns off pip's cache."),
  cache_dir: optionalName.describe("The folder for pip's cache."),
  download_cache: optionalName.describe('An older name for `cache_dir`, which it overrides.'),
  no_binary: texts.describe(
    'Packages to build from source and not install from wheels, or `:all:`.',
  ),
  source: optionalName.describe(
    "The folder into which `editable` projects are checked out, as pip's `--src`.",
  ),
  global_options: texts.describe(
    "Options for a package's `setup.py`, each passed as `--global-option`. Your pip must still have that option.",
  ),
  install_options: texts.describe(
    'Options for `setup.py install`, each passed as `--install-option`. Your pip must still have that option.',
  ),
  extra_args: takes(
    'text or list',
    unlessBlank(extraArguments).describe(
      'More words for `pip install`, one in each item. An item `OPTION: VALUE` gives two.',
    ),
  ),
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
