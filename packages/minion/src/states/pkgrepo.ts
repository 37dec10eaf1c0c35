import {
  BrineError,
  failureOf,
  isExpected,
  messageOf,
  unlessInvalid,
} from '@brine/common/errors/error.ts';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type StateContext } from '../define/define-state.ts';
import { maskCredentials } from '../host/network/web-address.ts';
import { openPackages } from '../host/packages/open.ts';
import {
  needsRefresh,
  openRepositories,
  repositoryParameters,
  type RepositoryOptions,
  type RepositoryRun,
} from '../host/packages/repositories.ts';
import { fetcher } from '../sources/fetch.ts';
import { refreshForRun } from './pkg/refresh.ts';

const parameters = { name: scalarText, ...repositoryParameters };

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
  summary:
    "Keep a repository configured. `name` is a line of apt's sources, or the id of a dnf repository, whose settings are the other keywords.",
  args: parameters,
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
  summary: 'Keep a repository out of the configuration. On apt, `keyid` removes its key too.',
  args: parameters,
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
