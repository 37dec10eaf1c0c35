import * as z from 'zod';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { optionalName, triState } from '../parameters.ts';
import type { Psql } from './psql.ts';
import { clauses, identifier, literal } from './sql.ts';

export const installParameters = {
  if_not_exists: flag
    .optional()
    .describe('Changes nothing: Brine always checks first whether the extension is installed.'),
  schema: optionalName.describe(
    "The schema for the extension's objects. An installed extension is moved there, if it can be.",
  ),
  ext_version: optionalName.describe(
    "The version to install, such as `'1.4'`. An older one is upgraded to it, and a newer one is left.",
  ),
  from_version: unsupported,
};
export const dropParameters = {
  if_exists: flag
    .optional()
    .describe('Changes nothing: an extension that is not installed is never an error.'),
  restrict: triState.describe(
    'True fails if other objects depend on the extension, in place of dropping them. It overrides `cascade`.',
  ),
  cascade: triState.describe(
    'Also drops the objects that depend on the extension, such as columns of its types. On unless False.',
  ),
};

const extension = z.object({ version: z.string(), schema: z.string(), relocatable: z.boolean() });
type Extension = z.output<typeof extension>;

export async function findExtension(psql: Psql, name: string): Promise<Extension | undefined> {
  const [found] = await psql.rows(
    extension,
    `SELECT extversion AS version, nspname AS schema, extrelocatable AS relocatable
     FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = ${literal(name)}`,
  );
  return found;
}

/** The statements that install, move or upgrade an extension. None if it is as wanted. */
export function installSteps(
  name: string,
  current: Extension | undefined,
  { schema, ext_version: version }: Arguments<typeof installParameters>,
): string[] {
  const subject = `EXTENSION ${identifier(name)}`;
  if (!current) {
    return [
      `CREATE ${subject} ${clauses(['SCHEMA', identifier, schema], ['VERSION', literal, version])}`,
    ];
  }
  const moves = schema && current.relocatable && current.schema !== schema;
  const older = version && current.version.localeCompare(version, 'en', { numeric: true }) < 0;
  return [
    ...(moves ? [`ALTER ${subject} SET SCHEMA ${identifier(schema)}`] : []),
    ...(older ? [`ALTER ${subject} UPDATE TO ${literal(version)}`] : []),
  ];
}

/** As in Salt, what depends on it goes too, unless `cascade` is off or `restrict` on. */
export function dropExtension(
  psql: Psql,
  name: string,
  { restrict, cascade = true }: Arguments<typeof dropParameters>,
): Promise<void> {
  return psql.transaction(
    `DROP EXTENSION IF EXISTS ${identifier(name)} ${cascade && !restrict ? 'CASCADE' : 'RESTRICT'}`,
  );
}
