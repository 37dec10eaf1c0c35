import * as z from 'zod';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { optionalName } from '../parameters.ts';
import type { Psql } from './psql.ts';
import { clauses, identifier, literal } from './sql.ts';

export const creationParameters = {
  tablespace: optionalName.describe('The tablespace in which to store the database.'),
  encoding: optionalName.describe(
    'The character encoding, such as `UTF8`. It cannot be changed later.',
  ),
  lc_collate: optionalName.describe(
    'The locale by which text is sorted, such as `en_GB.UTF-8`. It cannot be changed later.',
  ),
  lc_ctype: optionalName.describe(
    'The locale by which characters are classed, as for upper and lower case. It cannot be changed later.',
  ),
  owner: optionalName.describe(
    'The role that owns the database. Unless given, the role that connects does.',
  ),
  template: optionalName.describe(
    "The database to copy when creating this one. Use `template0` for an encoding or locale other than the server's default.",
  ),
};

export const alterationParameters = {
  tablespace: optionalName.describe(
    'The tablespace in which to store the database. An existing database is moved there.',
  ),
  owner: optionalName.describe('The role that is to own the database.'),
  owner_recurse: flag
    .default(false)
    .describe(
      'When the database is given to `owner`, also gives it the schemas, tables, views, sequences and routines inside.',
    ),
};

const database = z.object({
  name: z.string(),
  owner: z.string(),
  encoding: z.string(),
  sameEncoding: z.boolean(),
  collate: z.string(),
  ctype: z.string(),
  acl: z.string(),
  tablespace: z.string(),
});

/** An encoding has many names, so the server compares it, as `sameEncoding`. */
export function readDatabases(
  psql: Psql,
  name?: string,
  encoding = '',
): Promise<z.output<typeof database>[]> {
  return psql.rows(
    database,
    `SELECT datname AS name, pg_get_userbyid(datdba) AS owner, pg_encoding_to_char(encoding) AS encoding,
       encoding = pg_char_to_encoding(${literal(encoding)}) AS "sameEncoding", datcollate AS collate,
       datctype AS ctype, coalesce(datacl::text, '') AS acl, spcname AS tablespace
     FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace
     ${name === undefined ? '' : `WHERE datname = ${literal(name)}`}`,
  );
}

export async function hasDatabase(psql: Psql, name: string): Promise<boolean> {
  return (await readDatabases(psql, name)).length > 0;
}

export async function createDatabase(
  psql: Psql,
  name: string,
  args: Arguments<typeof creationParameters>,
): Promise<void> {
  const options = clauses(
    ['TABLESPACE', identifier, args.tablespace],
    ['OWNER', identifier, args.owner],
    ['TEMPLATE', identifier, args.template],
    ['ENCODING', literal, args.encoding],
    ['LC_COLLATE', literal, args.lc_collate],
    ['LC_CTYPE', literal, args.lc_ctype],
  );
  await psql.run(`CREATE DATABASE ${identifier(name)} ${options}`);
}

/** Tables come first, since a sequence that a column owns must have its table's owner. */
async function reassignContents(psql: Psql, owner: string): Promise<void> {
  const schemas = `SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'`;
  const alter = (kind: string, name: string, from: string): string =>
    `SELECT format('ALTER ${kind} %s OWNER TO %I', ${name}, ${literal(owner)}) FROM ${from} \\gexec\n`;
  const relations = `pg_class WHERE relnamespace IN (${schemas}) AND relkind`;
  await psql.transaction(
    alter('SCHEMA', 'oid::regnamespace', `(${schemas}) s`),
    alter('TABLE', 'oid::regclass', `${relations} IN ('r', 'p', 'v', 'm', 'f')`),
    alter('SEQUENCE', 'oid::regclass', `${relations} = 'S'`),
    alter('ROUTINE', 'oid::regprocedure', `pg_proc WHERE pronamespace IN (${schemas})`),
  );
}

export async function alterDatabase(
  psql: Psql,
  name: string,
  args: Arguments<typeof alterationParameters>,
): Promise<void> {
  const { owner, tablespace } = args;
  // The contents come first, so that a run that fails midway is retried by the next.
  if (owner && args.owner_recurse) await reassignContents(psql.in(name), owner);
  const actions = [
    clauses(['OWNER TO', identifier, owner]),
    clauses(['SET TABLESPACE', identifier, tablespace]),
  ];
  await psql.run(
    ...actions.filter(Boolean).map((action) => `ALTER DATABASE ${identifier(name)} ${action}`),
  );
}

export async function dropDatabase(psql: Psql, name: string): Promise<void> {
  await psql.run(
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
     WHERE datname = ${literal(name)} AND datname <> current_database()`,
    `DROP DATABASE ${identifier(name)}`,
  );
}
