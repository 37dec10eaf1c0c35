import {
  BrineError,
  failureOf,
  isExpected,
  messageOf,
  unlessInvalid,
} from '@brine/common/errors/error.ts';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type StateContext } from '../define/define-state.ts';
import { maskCredentials } from '../host/network/web-address.ts';
import { openPackages } from '../host/packages/open.ts';
import {
  needsRefresh,
  openRepositories,
  removalParameters,
  repositoryParameters,
  type RepositoryOptions,
  type RepositoryRun,
} from '../host/packages/repositories.ts';
import { fetcher } from '../sources/fetch.ts';
import { refreshForRun } from './pkg/refresh.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "The repositories that apt or dnf installs packages from, and the signing keys of apt's.",
  example: `
internal-packages:
  pkgrepo.managed:
    - name: deb [signed-by=/etc/apt/keyrings/internal.gpg] https://apt.example.com/debian stable main
    - file: /etc/apt/sources.list.d/internal.list
    - key_url: salt://apt/internal.asc`,
  guide: 'packages.md#repositories',
  differences: [
    'A repository in a deb822 `.sources` file is read and edited. Salt does not see it before version 3008.',
    'An apt entry keeps all its options, and other lines are never rewritten. When Salt rewrites a file, it may lose options other than `arch` and `signed-by`.',
  ],
};

const parameters = {
  name: scalarText.describe(
    "On apt, a line of `sources.list`, such as `deb https://apt.example.com/debian stable main`. On dnf, the repository's id.",
  ),
  ...repositoryParameters,
};

const CAVEAT =
  'This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories.';

const cannotConfigure = (name: string, reason: string): string =>
  `Failed to configure repo '${name}': ${reason}`;

async function configuring<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw isExpected(error) ? new BrineError(cannotConfigure(name, messageOf(error))) : error;
  }
}

/** A private repository's login is in its address, which results repeat. */
function maskLogins(name: string, { uri = '', settings }: RepositoryOptions): void {
  const text = [name, uri, ...[...settings.values()].flat().map(str)].join(' ');
  for (const address of text.match(/https?:\/\/\S+/g) ?? []) maskCredentials(address);
}

function runOf(context: StateContext): RepositoryRun {
  const others = context.declarations
    .filter((state) => state !== context.declaration)
    .filter((state) => state.get('state') === 'pkgrepo' && state.get('fun') === 'managed')
    .flatMap((state): RepositoryRun['others'] => {
      const bound = unlessInvalid(() => bindArguments(parameters, [], state).values);
      return bound ? [[bound.name, bound]] : [];
    });
  return { others, fetch: fetcher(context), warn: (message) => context.warn(message) };
}

export const managed = defineState({
  summary: 'Keep a repository configured, and on apt its signing key installed.',
  args: {
    ...parameters,
    enabled: parameters.enabled.describe(
      'False disables the repository, which on apt comments its entry out. On unless False, or unless `name` starts with `#`.',
    ),
  },
  differences: [
    'On apt, `enabled: False` comments the entry out. Salt ignores it, except on Ubuntu.',
    "An apt key is written to the `signed-by` file, or else to `/etc/apt/trusted.gpg.d`, and is replaced when the state's key changes. Salt adds it with `apt-key` unless `aptkey` is False, and never replaces it.",
    'An entry that apt would refuse, or a `file` that apt would not read, fails the state. Salt writes it.',
    '`clean_file` keeps the entries that other states of the run write to the same file. Salt removes them.',
    'On dnf, an existing repository keeps its name if there is no `humanname`. Salt renames it to its id.',
  ],
  async plan({ name, ...args }, context) {
    maskLogins(name, args);
    const system = await openPackages(context);
    const repositories = await openRepositories(context);
    const isUnsaid =
      args.enabled === undefined && args.disabled === undefined && !name.startsWith('#');
    const edit = await configuring(name, () =>
      repositories.planEdit(name, isUnsaid ? { ...args, enabled: true } : args, runOf(context)),
    );
    if (!edit) return unchanged(`Package repo '${name}' already configured`);
    const comments = {
      would: `Package repo '${name}' would be configured. ${CAVEAT}`,
      did: `Configured package repo '${name}'`,
    };
    return change(edit.changes ?? dict({ repo: name }), comments, async () => {
      await configuring(name, () => edit.save());
      const fault =
        needsRefresh(system, args) && (await failureOf(refreshForRun(system, context, true)));
      return fault ? { result: false, comment: cannotConfigure(name, fault) } : {};
    });
  },
});

export const absent = defineState({
  summary: 'Keep a repository out of the configuration of apt or dnf.',
  args: { ...parameters, ...removalParameters },
  differences: [
    'On apt, the package lists are refreshed by the next state that needs them. Salt refreshes them at once.',
  ],
  async plan({ name, ...args }, context) {
    maskLogins(name, args);
    const repositories = await openRepositories(context);
    const remove = await configuring(name, () => repositories.planRemoval(name, args));
    if (!remove) return unchanged(`Package repo ${name} is absent`);
    const comments = {
      would: `Package repo '${name}' will be removed. ${CAVEAT}`,
      did: `Removed repo ${name}`,
    };
    return change(new Dict(), comments, async () => {
      const keyid = (await remove()).join(', ') || undefined;
      return {
        changes: dict({ repo: name, keyid }),
        comment: keyid && `${comments.did}, and keyid ${keyid}`,
      };
    });
  },
});
