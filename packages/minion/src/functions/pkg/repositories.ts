import { BrineError } from '@brine/common/errors/error.ts';
import { unsupported as basedir } from '@brine/common/registry/bind-arguments.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { openPackages } from '../../host/packages/open.ts';
import {
  needsRefresh,
  openRepositories,
  removalParameters,
  repositoryParameters,
  type RepositoryRun,
} from '../../host/packages/repositories.ts';
import { fetcher } from '../../sources/fetch.ts';

export const list_repos = defineFunction({
  summary: 'The configured repositories and their settings, by address on apt and by id on dnf.',
  args: { basedir },
  effect: 'reads-host',
  run: async (_, context) => (await openRepositories(context)).list(),
});

export const get_repo = defineFunction({
  summary: "A repository's settings; empty if there is no such repository.",
  args: {
    repo: scalarText.describe(
      "On apt, a line of `sources.list`, or on Ubuntu `ppa:OWNER/NAME`. On dnf, the repository's id.",
    ),
    basedir,
  },
  effect: 'reads-host',
  run: async ({ repo }, context) => (await openRepositories(context)).get(repo),
});

export const mod_repo = defineFunction({
  summary: 'Add or change a repository, as `pkgrepo.managed` does. Returns its settings.',
  args: {
    repo: scalarText.describe(
      "On apt, a line of `sources.list`, or on Ubuntu `ppa:OWNER/NAME`. On dnf, the repository's id.",
    ),
    ...repositoryParameters,
  },
  differences: [
    "It returns the repository's settings under its name. The form of Salt's result differs between apt and dnf.",
  ],
  effect: 'changes-host',
  async run({ repo, ...options }, context) {
    const system = await openPackages(context);
    const repositories = await openRepositories(context);
    const run: RepositoryRun = {
      others: [],
      fetch: fetcher(context),
      warn: (message) => context.log.warn(message),
    };
    await (await repositories.planEdit(repo, options, run))?.save();
    if (needsRefresh(system, options)) await system.refresh();
    return new Dict([[repo, repositories.get(repo)]]);
  },
});

export const del_repo = defineFunction({
  summary:
    'Remove a repository, as `pkgrepo.absent` does. It fails if there is no such repository.',
  args: {
    repo: scalarText.describe(
      "On apt, a line of `sources.list`, or on Ubuntu `ppa:OWNER/NAME`. On dnf, the repository's id.",
    ),
    ...removalParameters,
  },
  differences: ["It returns one sentence. The form of Salt's result differs between apt and dnf."],
  effect: 'changes-host',
  async run({ repo, ...options }, context) {
    const repositories = await openRepositories(context);
    const remove = repositories.planRemoval(repo, options);
    if (!remove) throw new BrineError(`Repo ${repo} doesn't exist`);
    await remove();
    return `Repo '${repo}' has been removed`;
  },
});
