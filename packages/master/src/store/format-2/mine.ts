import { required } from '../columns.ts';
import type { Database } from '../schema.ts';

export async function addMine({ schema }: Database): Promise<void> {
  await schema
    .createTable('mine')
    .addColumn('minion', 'text', required)
    .addColumn('name', 'text', required)
    .addColumn('revision', 'double precision', required)
    .addColumn('allow', 'text')
    .addColumn('failed', 'integer', required)
    .addColumn('size', 'integer', required)
    .addColumn('value', 'bytea')
    .addPrimaryKeyConstraint('mine_key', ['minion', 'name'])
    .execute();
  await schema.createIndex('mine_changes').on('mine').columns(['name', 'revision']).execute();
  await schema
    .createTable('mine_clock')
    .addColumn('id', 'integer', (column) => column.primaryKey())
    .addColumn('revision', 'double precision', required)
    .addColumn('removed', 'double precision', required)
    .execute();
}
