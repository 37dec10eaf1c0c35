import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { unchanged, type Plan, type StateDefinition } from '../../define/define-state.ts';
import { connect, type Psql } from '../../host/postgres/psql.ts';
import {
  ABILITIES,
  createRole,
  dropRole,
  hasPassword,
  hasRole,
  readRoles,
  roleParameters,
  rolePassword,
  writeRole,
  type Role,
  type RoleSettings,
} from '../../host/postgres/roles.ts';
import { attempt, planOrPend, type Comments } from '../pending.ts';
import { changeOf, commonArgs, defineRemoval } from './plans.ts';

const namedRole = {
  ...commonArgs,
  name: commonArgs.name.describe("The role's name. Case matters."),
};

/** For the `present` state of both users and groups. */
export const roleDifferences = [
  "Without `encrypted`, a password is hashed by the server's own method, and a stored hash that fits is kept. Salt stores an md5 hash, which a server with the default settings refuses.",
  '`encrypted: False` stores a SCRAM hash. In Salt it fails on PostgreSQL 10 and later.',
  '`password: False` removes the password. Salt sets the password `False`, or crashes.',
  'A password that starts with `md5` but is no hash is set once. Salt reports a change in each run.',
];

export const roleArgs = {
  ...namedRole,
  ...roleParameters,
  password: rolePassword,
  refresh_password: flag
    .default(false)
    .describe(
      'Sets `password` in every run, without comparing it. Use it when the connecting role is no superuser, and so cannot read the stored hash.',
    ),
};

type Kind = 'user' | 'group';
type Wanted = Arguments<typeof roleArgs> & { default_password?: string; valid_until?: string };

const TITLES = { user: 'User', group: 'Group' };

/** The settings that differ. Only a superuser may even restate some of the others. */
async function differences(
  psql: Psql,
  role: Role,
  wanted: Wanted,
): Promise<Omit<RoleSettings, 'encrypted'>> {
  const { password, valid_until } = wanted;
  const abilities = ABILITIES.filter(
    (key) => wanted[key] !== undefined && wanted[key] !== role[key],
  );
  const stale =
    password !== undefined && (wanted.refresh_password || !(await hasPassword(psql, role, wanted)));
  const groups = wanted.groups?.filter((group) => !role.groups.includes(group)) ?? [];
  return {
    ...Object.fromEntries(abilities.map((key) => [key, wanted[key]])),
    ...(stale && { password }),
    ...(role.sameExpiry === false && { valid_until }),
    ...(groups.length > 0 && { groups }),
  };
}

export function planRole(context: Context, kind: Kind, wanted: Wanted): Promise<Plan> {
  const { name, password, encrypted } = wanted;
  const psql = connect(context, wanted);
  const comments = (verb: 'create' | 'update'): Comments => ({
    would: `${TITLES[kind]} ${name} is set to be ${verb}d`,
    did: `The ${kind} ${name} has been ${verb}d`,
    failure: `Failed to ${verb} ${kind} ${name}`,
  });
  return planOrPend(comments('create').would, async () => {
    const passwords = password !== undefined && !wanted.refresh_password;
    const [role] = await readRoles(psql, { name, passwords, expiry: wanted.valid_until });
    if (!role) {
      return attempt(changeOf(name, 'Present'), comments('create'), () =>
        createRole(psql, kind, name, { ...wanted, password: password ?? wanted.default_password }),
      );
    }
    const update = await differences(psql, role, wanted);
    const shown = dict({ ...update, password: update.password === undefined ? undefined : true });
    if (shown.size === 0) return unchanged(`${TITLES[kind]} ${name} is already present`);
    const changes = changeOf(name, shown);
    const alter = (): Promise<void> => writeRole(psql, 'ALTER', name, { ...update, encrypted });
    return { ...attempt(changes, comments('update'), alter), predict: () => ({ changes }) };
  });
}

export const absentRole = (kind: Kind): StateDefinition =>
  defineRemoval(TITLES[kind], {
    summary: `Drop a ${kind}, if it exists. PostgreSQL refuses while the role owns objects or holds privileges on them.`,
    args: namedRole,
    exists: (psql, { name }) => hasRole(psql, name),
    drop: (psql, { name }) => dropRole(psql, name),
  });
