import * as z from 'zod';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { optionalName } from '../../host/parameters.ts';
import { connectionParameters, type Psql } from '../../host/postgres/psql.ts';
import {
  createRole,
  dropRole,
  hasRole,
  readRoles,
  roleParameters,
  rolePassword,
  writeRole,
  type Role,
  type RoleSettings,
} from '../../host/postgres/roles.ts';
import { named, reader, server, succeeds, writer } from './define.ts';

const listing = {
  ...connectionParameters,
  return_password: flag
    .default(false)
    .describe('Includes the hash of each password, which only a superuser may read.'),
};
/** Salt orders a role's settings differently in each function, so here they are keywords only. */
const settings = {
  ...server,
  extra: takes(
    'nothing',
    z
      .never('give the settings of a role by keyword')
      .optional()
      .describe('Always an error: give the arguments after this one by keyword, not by position.'),
  ),
  ...roleParameters,
  connlimit: whole
    .optional()
    .describe('The most connections that the role may have at once. -1 is no limit.'),
  rolepassword: rolePassword,
  valid_until: optionalName.describe(
    'When the password expires, such as `2030-01-31`, or `infinity` for never.',
  ),
};
const username = scalarText.describe("The user's name. Case matters.");
const groupname = scalarText.describe("The group's name. Case matters.");

function describe(role: Role, withPassword: boolean): Dict {
  return dict({
    superuser: role.superuser,
    'inherits privileges': role.inherit,
    'can create roles': role.createroles,
    'can create databases': role.createdb,
    'can update system catalogs': null,
    'can login': role.login,
    replication: role.replication,
    connections: role.connlimit < 0 ? null : role.connlimit,
    'expiry time': role.expiry || null,
    'defaults variables': role.variables,
    password: withPassword ? role.password : undefined,
    groups: role.groups,
  });
}

export const user_list = reader(
  'Every role by name, both users and groups, with its abilities and memberships.',
  listing,
  async (psql, args) => {
    const roles = await readRoles(psql, { passwords: args.return_password });
    return new Dict(roles.map((role) => [role.name, describe(role, args.return_password)]));
  },
);

export const role_get = reader(
  "A role's abilities and memberships, or None if there is no such role.",
  { name: scalarText.describe("The role's name. Case matters."), ...listing },
  async (psql, args) => {
    const [role] = await readRoles(psql, { name: args.name, passwords: args.return_password });
    return role ? describe(role, args.return_password) : null;
  },
);

export const user_exists = reader(
  'Whether a role exists, as a user or as a group.',
  named("The role's name. Case matters."),
  (psql, { name }) => hasRole(psql, name),
);

/** In these functions `password` is for the connection, and `rolepassword` for the role. */
type Given = RoleSettings & { readonly rolepassword?: string };

const create = async (
  psql: Psql,
  kind: 'user' | 'group',
  name: string,
  args: Given,
): Promise<boolean> =>
  !(await hasRole(psql, name)) &&
  succeeds(createRole(psql, kind, name, { ...args, password: args.rolepassword }));

const update = async (psql: Psql, name: string, args: Given): Promise<boolean> =>
  (await hasRole(psql, name)) &&
  succeeds(writeRole(psql, 'ALTER', name, { ...args, password: args.rolepassword }));

const remove = async (psql: Psql, name: string): Promise<boolean> =>
  (await hasRole(psql, name)) && succeeds(dropRole(psql, name));

export const user_create = writer(
  'Create a role that by default can log in. Returns False if the role exists.',
  { username, ...settings },
  (psql, args) => create(psql, 'user', args.username, args),
);
export const user_update = writer(
  'Change the given settings of a user. Returns False if there is no such role.',
  { username, ...settings },
  (psql, args) => update(psql, args.username, args),
);
export const user_remove = writer(
  'Drop a user. Returns False if there is no such role.',
  { username },
  (psql, args) => remove(psql, args.username),
);
export const group_create = writer(
  'Create a role that by default cannot log in. Returns False if the role exists.',
  { groupname, ...settings },
  (psql, args) => create(psql, 'group', args.groupname, args),
);
export const group_update = writer(
  'Change the given settings of a group. Returns False if there is no such role.',
  { groupname, ...settings },
  (psql, args) => update(psql, args.groupname, args),
);
export const group_remove = writer(
  'Drop a group. Returns False if there is no such role.',
  { groupname },
  (psql, args) => remove(psql, args.groupname),
);
