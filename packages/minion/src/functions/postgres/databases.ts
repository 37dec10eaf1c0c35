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

const database = named("The database's name. Case matters.");

export const db_list = reader(
  'Every database by name, with its owner, encoding, locale, privileges and tablespace.',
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

export const db_exists = reader('Whether a database exists.', database, (psql, { name }) =>
  hasDatabase(psql, name),
);

export const db_create = writer(
  'Create a database. It fails if the database exists.',
  { ...database, ...creationParameters },
  (psql, args) => succeeds(createDatabase(psql, args.name, args)),
);

export const db_alter = writer(
  "Change a database's tablespace or owner.",
  { ...database, ...alterationParameters },
  (psql, args) => succeeds(alterDatabase(psql, args.name, args)),
);

export const db_remove = writer(
  'Drop a database, after ending its sessions.',
  database,
  (psql, { name }) => succeeds(dropDatabase(psql, name)),
);

const dbname = scalarText.describe('The database that holds the schemas.');
const inDatabase = functionsOf({ dbname, ...dbParameters }, connect);
const schema = { dbname, name: scalarText.describe("The schema's name. Case matters.") };

export const schema_list = inDatabase.reader(
  "A database's schemas by name, each with its `owner` and its privileges as `acl`.",
  {},
  async (psql) =>
    new Dict((await readSchemas(psql)).map(({ name, ...rest }) => [name, dict(rest)])),
);

export const schema_get = inDatabase.reader(
  "A schema's `owner` and its privileges as `acl`, or None if there is no such schema.",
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
  'Create a schema. Returns False if it exists.',
  {
    ...schema,
    owner: optionalName.describe(
      'The role that is to own the schema. Unless given, the role that connects does.',
    ),
  },
  async (psql, { name, owner }) =>
    !(await hasSchema(psql, name)) && succeeds(createSchema(psql, name, owner)),
);

export const schema_remove = inDatabase.writer(
  'Drop an empty schema. Returns False if there is no such schema.',
  schema,
  async (psql, { name }) => (await hasSchema(psql, name)) && succeeds(dropSchema(psql, name)),
);
