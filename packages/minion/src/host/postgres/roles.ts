import * as z from 'zod';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { commaList, triState, unlessBlank } from '../parameters.ts';
import { methodOf, verifier, type Method } from './password.ts';
import type { Psql } from './psql.ts';
import { clauses, identifier, literal } from './sql.ts';

/** By Salt's names, in the order that its changes list them. */
const KEYWORDS = {
  createdb: 'CREATEDB',
  inherit: 'INHERIT',
  login: 'LOGIN',
  createroles: 'CREATEROLE',
  replication: 'REPLICATION',
  superuser: 'SUPERUSER',
};
export const ABILITIES = Object.keys(KEYWORDS) as (keyof typeof KEYWORDS)[];

export const roleParameters = {
  createdb: triState.describe(
    'Whether the role may create databases. Unless given, a new role may not, and an existing one is left as it is.',
  ),
  createroles: triState.describe(
    'Whether the role may create and change other roles. Unless given, a new role may not, and an existing one is left as it is.',
  ),
  encrypted: z
    .union([z.enum(['md5', 'scram-sha-256']), triState], 'expected md5 or scram-sha-256')
    .optional()
    .describe(
      "How the role's password is hashed. Unless given, or if True, the server's `password_encryption` decides. False means `scram-sha-256`.",
    ),
  superuser: triState.describe(
    'Whether the role is a superuser. Unless given, a new role is not, and an existing one is left as it is.',
  ),
  replication: triState.describe(
    'Whether the role may connect for replication. Unless given, a new role may not, and an existing one is left as it is.',
  ),
  inherit: triState.describe(
    'Whether the role has the privileges of its groups without `SET ROLE`. Unless given, a new role does, and an existing one is left as it is.',
  ),
  login: triState.describe(
    'Whether the role may log in. Unless given, a new user may, a new group may not, and an existing role is left as it is.',
  ),
  groups: takes(
    'list, or text with commas',
    unlessBlank(commaList(scalarText)).describe(
      'Roles to make this one a member of. Its other memberships stay.',
    ),
  ),
};

export const rolePassword = z
  .union([z.literal(false).transform(() => ''), scalarText])
  .optional()
  .describe(
    "The role's own password, as plain text or as an md5 or SCRAM hash. False or empty text removes it.",
  );

export interface RoleSettings extends Partial<Arguments<typeof roleParameters>> {
  readonly password?: string;
  readonly valid_until?: string;
  readonly connlimit?: number;
}

const role = z.object({
  name: z.string(),
  createdb: z.boolean(),
  inherit: z.boolean(),
  login: z.boolean(),
  createroles: z.boolean(),
  replication: z.boolean(),
  superuser: z.boolean(),
  connlimit: z.number(),
  groups: z.array(z.string()),
  expiry: z.string().nullable(),
  sameExpiry: z.boolean().nullable(),
  variables: z.string(),
  password: z.string(),
});
export type Role = z.output<typeof role>;

interface RoleQuery {
  readonly name?: string;
  /** Only a superuser may read the hashes. */
  readonly passwords?: boolean;
  /** A time for the server to compare with, as `sameExpiry`. */
  readonly expiry?: string;
}

export function readRoles(psql: Psql, { name, passwords, expiry }: RoleQuery): Promise<Role[]> {
  const hash = passwords ? '(SELECT rolpassword FROM pg_authid a WHERE a.oid = r.oid)' : 'NULL';
  return psql.rows(
    role,
    `SELECT rolname AS name, rolcreatedb AS createdb, rolinherit AS inherit, rolcanlogin AS login,
       rolcreaterole AS createroles, rolreplication AS replication, rolsuper AS superuser,
       rolconnlimit AS connlimit, coalesce(rolconfig::text, '') AS variables,
       array(SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid) AS groups,
       to_char(rolvaliduntil, 'YYYY-MM-DD HH24:MI:SS') AS expiry,
       coalesce(rolvaliduntil, 'infinity') = ${expiry ? literal(expiry) : 'NULL'} AS "sameExpiry",
       coalesce(${hash}, '') AS password
     FROM pg_roles r ${name === undefined ? '' : `WHERE rolname = ${literal(name)}`}`,
  );
}

/** As `ALTER ROLE` would choose: SCRAM from PostgreSQL 14 on, unless the server says otherwise. */
async function serverMethod(psql: Psql): Promise<Method> {
  const setting = await psql.run('SHOW password_encryption');
  return setting.trim() === 'scram-sha-256' ? 'scram-sha-256' : 'md5';
}

/** PostgreSQL stores no password unencrypted, so False picks the safer hash. */
function namedMethod({ encrypted = true }: RoleSettings): Method | undefined {
  if (encrypted === true) return undefined;
  return encrypted || 'scram-sha-256';
}

/** Whether every line of pg_hba.conf that asks for a password refuses an md5 hash. */
async function needsScram(psql: Psql): Promise<boolean> {
  if ((await serverMethod(psql)) === 'md5') return false;
  const answer = await psql.run(
    `SELECT bool_and(auth_method = 'scram-sha-256') FROM pg_hba_file_rules
     WHERE auth_method IN ('md5', 'password', 'scram-sha-256')`,
  );
  return answer.trim() === 't';
}

/** Whether the role has the password, by the method in `encrypted` or any that allows a login. */
export async function hasPassword(
  psql: Psql,
  { name, password: hash }: Role,
  settings: RoleSettings,
): Promise<boolean> {
  const { password } = settings;
  if (!password) return hash === '';
  const named = namedMethod(settings);
  if (verifier(name, password, named ?? methodOf(hash), hash) !== hash) return false;
  return (
    Boolean(named) || password === hash || methodOf(hash) !== 'md5' || !(await needsScram(psql))
  );
}

export async function writeRole(
  psql: Psql,
  verb: 'CREATE' | 'ALTER',
  name: string,
  settings: RoleSettings,
): Promise<void> {
  const { password, connlimit, groups = [] } = settings;
  const hash =
    password && verifier(name, password, namedMethod(settings) ?? (await serverMethod(psql)));
  const options = [
    ...ABILITIES.filter((key) => settings[key] !== undefined).map(
      (key) => `${settings[key] ? '' : 'NO'}${KEYWORDS[key]}`,
    ),
    password === '' ? 'PASSWORD NULL' : '',
    connlimit === undefined ? '' : `CONNECTION LIMIT ${connlimit}`,
    clauses(['PASSWORD', literal, hash], ['VALID UNTIL', literal, settings.valid_until]),
  ].filter(Boolean);
  const idle = verb === 'ALTER' && options.length === 0;
  return psql.transaction(
    ...(idle ? [] : [`${verb} ROLE ${identifier(name)} ${options.join(' ')}`]),
    ...groups.map((group) => `GRANT ${identifier(group)} TO ${identifier(name)}`),
  );
}

export function createRole(
  psql: Psql,
  kind: 'user' | 'group',
  name: string,
  settings: RoleSettings,
): Promise<void> {
  return writeRole(psql, 'CREATE', name, { ...settings, login: settings.login ?? kind === 'user' });
}

export function dropRole(psql: Psql, name: string): Promise<void> {
  return psql.transaction(`DROP ROLE ${identifier(name)}`);
}

export async function hasRole(psql: Psql, name: string): Promise<boolean> {
  return (await readRoles(psql, { name })).length > 0;
}
