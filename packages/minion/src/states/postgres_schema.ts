import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineState, unchanged } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { optionalName } from '../host/parameters.ts';
import { connect, unlessNoDatabase } from '../host/postgres/psql.ts';
import {
  createSchema,
  dropSchema,
  hasSchema,
  readSchemas,
  setSchemaOwner,
} from '../host/postgres/schemas.ts';
import { attempt, planOrPend } from './pending.ts';
import { changeOf, defineRemoval, namedArgs } from './postgres/plans.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Schemas in a PostgreSQL database.',
  example: `
reports:
  postgres_schema.present:
    - dbname: shop
    - owner: app`,
  guide: 'applications.md#postgresql',
};

const schemaArgs = {
  dbname: scalarText.describe('The database that holds the schema.'),
  ...namedArgs,
  name: namedArgs.name.describe("The schema's name. Case matters."),
};

export const present = defineState({
  summary: 'Keep a schema in a database, with its owner.',
  args: {
    ...schemaArgs,
    owner: optionalName.describe(
      'The role that is to own the schema. Unless given, a new schema belongs to the role that connects.',
    ),
  },
  differences: ['A schema that has another owner is given to `owner`. Salt leaves its owner.'],
  locks: noPaths,
  plan(args, context) {
    const { name, dbname, owner } = args;
    const psql = connect(context, args);
    const comments = {
      would: `Schema ${name} is set to be created in database ${dbname}.`,
      did: `Schema ${name} has been created in database ${dbname}`,
      failure: `Failed to create schema ${name} in database ${dbname}`,
    };
    return planOrPend(comments.would, async () => {
      const [current] = await readSchemas(psql, name);
      if (!current)
        return attempt(changeOf(name, 'Present'), comments, () => createSchema(psql, name, owner));
      if (owner && owner !== current.owner) {
        const handOver = {
          would: `Schema ${name} is set to be given to ${owner}.`,
          did: `Schema ${name} has been given to ${owner}`,
          failure: `Failed to give schema ${name} to ${owner}`,
        };
        return attempt(changeOf(name, 'Updated'), handOver, () =>
          setSchemaOwner(psql, name, owner),
        );
      }
      return unchanged(`Schema ${name} already exists in database ${dbname}`);
    });
  },
});

export const absent = defineRemoval('Schema', {
  summary: 'Drop a schema, if it exists. The state fails if the schema holds anything.',
  args: schemaArgs,
  exists: (psql, { name }) => unlessNoDatabase(hasSchema(psql, name), false),
  drop: (psql, { name }) => dropSchema(psql, name),
});
