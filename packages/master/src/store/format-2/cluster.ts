import type { Database } from '../schema.ts';

export async function addCluster({ schema }: Database): Promise<void> {
  await schema
    .createTable('masters')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('host', 'text', (column) => column.notNull())
    .addColumn('release', 'text', (column) => column.notNull())
    .addColumn('signing_key', 'text', (column) => column.notNull())
    .addColumn('started', 'double precision', (column) => column.notNull())
    .addColumn('seen', 'double precision', (column) => column.notNull())
    .execute();
  await schema
    .createTable('connections')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('master', 'text', (column) => column.notNull())
    .addColumn('journal', 'text', (column) => column.notNull())
    .addColumn('release', 'text', (column) => column.notNull())
    .addColumn('since', 'double precision', (column) => column.notNull())
    .execute();
  await schema
    .createTable('key_changes')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('n', 'integer', (column) => column.notNull().unique())
    .execute();
}
