import type { ColumnDefinitionBuilder as Column } from 'kysely';
import type { Database } from '../schema.ts';

const required = (column: Column): Column => column.notNull();

export async function addRevocations({ schema }: Database): Promise<void> {
  await schema
    .createTable('revocations')
    .addColumn('uuid', 'text', (column) => column.primaryKey())
    .addColumn('n', 'integer', required)
    .addColumn('id', 'text', required)
    .addColumn('signing_key', 'text', required)
    .addColumn('curve_key', 'text', required)
    .addColumn('action', 'text', required)
    .execute();
  await schema.createIndex('revocations_in_order').on('revocations').column('n').execute();
  await schema.createTable('origin').addColumn('identity', 'text', required).execute();
}
