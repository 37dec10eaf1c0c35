import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { functionsOf } from '../../define/functions-of.ts';
import { optionalName } from '../../host/parameters.ts';
import {
  alterationParameters,
  alterDatabase,
  createDatabase,
  creationParameters,
  dropDatabase,
  hasDatabase,
  readDatabases,
} from '../../host/postgres/databases.ts';
import { connect, dbParameters } from '../../host/postgres/psql.ts';
import { createSchema, dropSchema, hasSchema, readSchemas } from '../../host/postgres/schemas.ts';
import { named, reader, succeeds, writer } from './define.ts';

export const db_list = reader(
  'Every database, by name.',
  {},
  async (psql) =>
    new Dict(
      (await readDatabases(psql)).map((db) => [
        db.name,
        dict({
          Owner: db.owner,
          Encoding: db.encoding,
          Collate: db.collate,
          Ctype: db.ctype,
          'Access privileges': db.acl,
          Tablespace: db.tablespace,
        }),
      ]),
    ),
);

export const db_exists = reader('Whether there is such a database.', named, (psql, { name }) =>
  hasDatabase(psql, name),
);

export const db_create = writer(
  'Make a database.',
  { ...named, ...creationParameters },
  (psql, args) => succeeds(createDatabase(psql, args.name, args)),
);

export const db_alter = writer(
  "Change a database's tablespace or owner.",
  { ...named, ...alterationParameters },
  (psql, args) => succeeds(alterDatabase(psql, args.name, args)),
);

export const db_remove = writer(
  'Drop a database, after ending its sessions.',
  named,
  (psql, { name }) => succeeds(dropDatabase(psql, name)),
);

const inDatabase = functionsOf({ dbname: scalarText, ...dbParameters }, connect);
const schema = { dbname: scalarText, name: scalarText };

export const schema_list = inDatabase.reader(
  "A database's schemas, by name.",
  {},
  async (psql) =>
    new Dict((await readSchemas(psql)).map(({ name, ...rest }) => [name, dict(rest)])),
);

export const schema_get = inDatabase.reader(
  'One schema, or None.',
  schema,
  async (psql, { name }) => {
    const [found] = await readSchemas(psql, name);
    return found ? dict({ owner: found.owner, acl: found.acl }) : null;
  },
);

export const schema_exists = inDatabase.reader(
  'Whether a database has a schema.',
  schema,
  (psql, { name }) => hasSchema(psql, name),
);

export const schema_create = inDatabase.writer(
  'Make a schema. False if it exists.',
  { ...schema, owner: optionalName },
  async (psql, { name, owner }) =>
    !(await hasSchema(psql, name)) && succeeds(createSchema(psql, name, owner)),
);

export const schema_remove = inDatabase.writer(
  'Drop an empty schema. False if there is none.',
  schema,
  async (psql, { name }) => (await hasSchema(psql, name)) && succeeds(dropSchema(psql, name)),
);
