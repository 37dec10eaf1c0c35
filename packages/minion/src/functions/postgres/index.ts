import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './databases.ts';
export * from './extensions.ts';
export * from './privileges.ts';
export * from './query.ts';
export * from './roles.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Query a PostgreSQL server, and manage its databases, schemas, roles, privileges and extensions, through `psql`.',
  example: `
brine '*' postgres.db_list
brine '*' postgres.psql_query 'SELECT count(*) FROM pg_stat_activity'
brine '*' postgres.user_create app rolepassword=correct-horse`,
  guide: 'applications.md#postgresql',
  differences: [
    "If psql fails, the function fails and gives the reason. Salt returns the error's text, False or nothing.",
  ],
};
