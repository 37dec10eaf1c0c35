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

export const roleArgs = {
  ...commonArgs,
  ...roleParameters,
  password: rolePassword,
  refresh_password: flag.default(false),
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
    summary: `Keep a ${kind} out of a PostgreSQL server.`,
    args: commonArgs,
    exists: (psql, { name }) => hasRole(psql, name),
    drop: (psql, { name }) => dropRole(psql, name),
  });
