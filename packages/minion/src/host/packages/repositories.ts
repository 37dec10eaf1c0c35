import {
  otherKeywords,
  unsupported,
  type Arguments,
} from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, oneOrMany } from '@brine/common/values/schemas.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { Fetch, Host } from '../host.ts';
import { commaList, oneLine, oneWord, optionalName, triState, unlessBlank } from '../parameters.ts';
import { aptRepositories } from './apt/repositories.ts';
import { dnfRepositories } from './dnf/repositories.ts';
import { openPackages } from './open.ts';
import type { PackageSystem } from './system.ts';

export const repositoryParameters = {
  humanname: unlessBlank(oneLine).describe(
    'On dnf, the name that the repository is shown under. A new one without it is named after its id.',
  ),
  enabled: triState.describe(
    'False disables the repository, which on apt comments its entry out. True enables it.',
  ),
  disabled: triState.describe('The opposite of `enabled`. Give only one of the two.'),
  comments: unlessBlank(oneOrMany(oneLine)).describe(
    "A comment to write at the end of apt's entry, or under the heading in dnf's `.repo` file.",
  ),
  refresh: triState.describe(
    'On apt, refreshes the package lists after a change. On unless False.',
  ),
  refresh_db: triState.describe('Another name for `refresh`, which it overrides.'),
  file: optionalName.describe(
    'On apt, the `.list` or `.sources` file in `/etc/apt/sources.list.d` for the entry. Unless given, an entry stays where it is, and a new one goes in `/etc/apt/sources.list`.',
  ),
  clean_file: flag
    .optional()
    .describe(
      'On apt, removes every other entry from `file`, except those of the other `pkgrepo.managed` states in the run.',
    ),
  uri: unlessBlank(oneWord).describe('On apt, an address to use in place of the one in the line.'),
  dist: unlessBlank(oneWord).describe(
    'On apt, a suite to use in place of the one in the line, such as `bookworm`.',
  ),
  comps: takes(
    'list, or text with commas',
    unlessBlank(commaList(oneWord)).describe(
      'On apt, components to use in place of those in the line, such as `main,contrib`.',
    ),
  ),
  architectures: takes(
    'list, or text with commas',
    unlessBlank(commaList(oneWord)).describe(
      "On apt, the entry's `arch` option, such as `amd64,arm64`.",
    ),
  ),
  signedby: unlessBlank(oneWord).describe(
    "On apt, the entry's `signed-by` option: the path of the file that holds its key.",
  ),
  key_url: optionalName.describe(
    'On apt, where to get the signing key: a web or `salt://` address, or an absolute path. Give only one of `key_url`, `key_text` and `keyid`.',
  ),
  key_text: optionalName.describe('On apt, the signing key itself, in ASCII armour.'),
  keyid: unlessBlank(oneOrMany(oneWord)).describe(
    'On apt, the id or fingerprint of a signing key to get from `keyserver`. This needs `gpg`.',
  ),
  keyserver: unlessBlank(oneWord).describe(
    'The server to ask for `keyid`, such as `keyserver.ubuntu.com`.',
  ),
  aptkey: flag
    .default(true)
    .describe(
      'False makes it an error to give a key for an entry without `signed-by`, since apt would trust that key for other repositories too. Brine never runs `apt-key`.',
    ),
  allow_insecure_key: flag
    .default(true)
    .describe('False refuses a `key_url` that starts with `http:`.'),
  ppa: optionalName.describe(
    'On Ubuntu, Mint and KDE neon, a Launchpad archive as `OWNER/NAME`, in place of a line. Other systems ignore it.',
  ),
  ppa_auth: unsupported,
  keyid_ppa: unsupported,
  consolidate: unsupported,
  copr: unsupported,
  basedir: unsupported,
  settings: otherKeywords.describe(
    'On dnf, any other keyword is a setting of the `.repo` file, such as `baseurl` or `gpgcheck`. None removes a setting. On apt they draw a warning.',
  ),
};
export type RepositoryOptions = Arguments<typeof repositoryParameters>;

const ignored = Object.entries(repositoryParameters).map(([name, schema]) => [
  name,
  schema.describe('Ignored when a repository is removed.'),
]);

/** The same parameters, as a removal uses them. */
export const removalParameters = {
  ...(Object.fromEntries(ignored) as typeof repositoryParameters),
  keyid: repositoryParameters.keyid.describe(
    "On apt, the id or fingerprint of a key to remove too: from the keyrings that apt trusts for every repository, and from the entry's own unless another entry uses it. On dnf it is an error.",
  ),
  ppa: repositoryParameters.ppa,
};

/** What it takes to make a repository as wanted. */
export interface RepositoryEdit {
  /** The old and new value of each setting that differs. Absent for a new repository. */
  readonly changes?: Dict;
  save(): Promise<void>;
}

/** The state run that an edit is part of. */
export interface RepositoryRun {
  /** The names and options of its other `pkgrepo.managed` states. */
  readonly others: readonly (readonly [string, RepositoryOptions])[];
  /** For `key_url`. */
  readonly fetch: Fetch;
  warn(message: string): void;
}

/** apt's sources or dnf's .repo files. A plan is undefined when there is nothing to do. */
export interface Repositories {
  list(): Dict;
  /** Empty if there is no such repository. */
  get(name: string): Dict;
  planEdit(
    name: string,
    options: RepositoryOptions,
    run: RepositoryRun,
  ): Promise<RepositoryEdit | undefined>;
  /** The returned function removes the repository, and returns the ids of removed keys. */
  planRemoval(name: string, options: RepositoryOptions): (() => Promise<string[]>) | undefined;
}

export async function openRepositories(host: Host): Promise<Repositories> {
  return (await openPackages(host)).kind === 'apt'
    ? aptRepositories(host, await host.grains.current())
    : dnfRepositories(host);
}

/** apt knows nothing of a repository until it is refreshed, while dnf fetches what it lacks. */
export function needsRefresh(
  system: PackageSystem,
  { refresh, refresh_db }: RepositoryOptions,
): boolean {
  return system.kind === 'apt' && (refresh_db ?? refresh ?? true);
}
