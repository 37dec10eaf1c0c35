import * as z from 'zod';
import type { Psql } from './psql.ts';
import { clauses, identifier, literal } from './sql.ts';

const schema = z.object({ name: z.string(), owner: z.string(), acl: z.string() });

export function readSchemas(psql: Psql, name?: string): Promise<z.output<typeof schema>[]> {
  return psql.rows(
    schema,
    `SELECT nspname AS name, pg_get_userbyid(nspowner) AS owner, coalesce(nspacl::text, '') AS acl
     FROM pg_namespace ${name === undefined ? '' : `WHERE nspname = ${literal(name)}`}`,
  );
}

export async function hasSchema(psql: Psql, name: string): Promise<boolean> {
  return (await readSchemas(psql, name)).length > 0;
}

export function createSchema(psql: Psql, name: string, owner?: string): Promise<void> {
  return psql.transaction(
    `CREATE SCHEMA ${identifier(name)} ${clauses(['AUTHORIZATION', identifier, owner])}`,
  );
}

export function setSchemaOwner(psql: Psql, name: string, owner: string): Promise<void> {
  return psql.transaction(`ALTER SCHEMA ${identifier(name)} OWNER TO ${identifier(owner)}`);
}

export function dropSchema(psql: Psql, name: string): Promise<void> {
  return psql.transaction(`DROP SCHEMA ${identifier(name)}`);
}
