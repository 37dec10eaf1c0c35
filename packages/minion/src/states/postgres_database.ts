import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineState, failed, unchanged } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import {
  alterationParameters,
  alterDatabase,
  createDatabase,
  creationParameters,
  dropDatabase,
  hasDatabase,
  readDatabases,
} from '../host/postgres/databases.ts';
import { connect } from '../host/postgres/psql.ts';
import { attempt, planOrPend } from './pending.ts';
import { changeOf, commonArgs, defineRemoval } from './postgres/plans.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'PostgreSQL databases.',
  example: `
shop:
  postgres_database.present:
    - owner: app
    - encoding: UTF8
    - template: template0`,
  guide: 'applications.md#postgresql',
};

const databaseArgs = {
  ...commonArgs,
  name: commonArgs.name.describe("The database's name. Case matters."),
};

const ifOther = (wanted: string | undefined, current: string): string | undefined =>
  wanted === current ? undefined : wanted;

export const present = defineState({
  summary:
    'Keep a database, with its owner and tablespace. The state fails if the database exists with another encoding or locale.',
  args: { ...databaseArgs, ...creationParameters, ...alterationParameters },
  differences: [
    '`owner_recurse` hands over the schemas, tables, sequences and routines. In Salt it crashes.',
    'An encoding may have any of its names, such as `utf-8`. With that one, Salt fails on the second run.',
  ],
  locks: noPaths,
  plan(args, context) {
    const { name, encoding, owner_recurse } = args;
    const psql = connect(context, args);
    const creation = {
      would: `Database ${name} is set to be created`,
      did: `The database ${name} has been created`,
      failure: `Failed to create database ${name}`,
    };
    return planOrPend(creation.would, async () => {
      const [current] = await readDatabases(psql, name, encoding);
      if (!current)
        return attempt(changeOf(name, 'Present'), creation, () => createDatabase(psql, name, args));
      const locale =
        ifOther(args.lc_collate, current.collate) ?? ifOther(args.lc_ctype, current.ctype);
      if (locale || (encoding && !current.sameEncoding)) {
        return failed(`Database ${name} has wrong parameters which couldn't be changed on fly.`);
      }
      const owner = ifOther(args.owner, current.owner);
      const tablespace = ifOther(args.tablespace, current.tablespace);
      if (!owner && !tablespace) return unchanged(`Database ${name} is already present`);
      const comments = {
        would: `Database ${name} exists, but parameters need to be changed`,
        did: `Parameters for database ${name} have been changed`,
        failure: `Failed to change parameters for database ${name}`,
      };
      return attempt(changeOf(name, 'Parameters changed'), comments, () =>
        alterDatabase(psql, name, { owner, tablespace, owner_recurse }),
      );
    });
  },
});

export const absent = defineRemoval('Database', {
  summary: 'Drop a database with all its data, if it exists. Its sessions are ended first.',
  args: databaseArgs,
  exists: (psql, { name }) => hasDatabase(psql, name),
  drop: (psql, { name }) => dropDatabase(psql, name),
});
