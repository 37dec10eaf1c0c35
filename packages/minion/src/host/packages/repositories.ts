import {
  otherKeywords,
  unsupported,
  type Arguments,
} from '@brine/common/registry/bind-arguments.ts';
import { flag, oneOrMany } from '@brine/common/values/schemas.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { Fetch, Host } from '../host.ts';
import { commaList, oneLine, oneWord, optionalName, triState, unlessBlank } from '../parameters.ts';
import { aptRepositories } from './apt/repositories.ts';
import { dnfRepositories } from './dnf/repositories.ts';
import { openPackages } from './open.ts';
import type { PackageSystem } from './system.ts';

/** Any other keyword is a setting of a dnf repository. */
export const repositoryParameters = {
  humanname: unlessBlank(oneLine),
  enabled: triState,
  disabled: triState,
  comments: unlessBlank(oneOrMany(oneLine)),
  refresh: triState,
  refresh_db: triState,
  file: optionalName,
  clean_file: flag.optional(),
  uri: unlessBlank(oneWord),
  dist: unlessBlank(oneWord),
  comps: unlessBlank(commaList(oneWord)),
  architectures: unlessBlank(commaList(oneWord)),
  signedby: unlessBlank(oneWord),
  key_url: optionalName,
  key_text: optionalName,
  keyid: unlessBlank(oneOrMany(oneWord)),
  keyserver: unlessBlank(oneWord),
  aptkey: flag.default(true),
  allow_insecure_key: flag.default(true),
  ppa: optionalName,
  ppa_auth: unsupported,
  keyid_ppa: unsupported,
  consolidate: unsupported,
  copr: unsupported,
  basedir: unsupported,
  settings: otherKeywords,
};
export type RepositoryOptions = Arguments<typeof repositoryParameters>;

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
