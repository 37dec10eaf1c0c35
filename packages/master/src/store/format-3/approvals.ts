import { sql } from 'kysely';
import { required } from '../columns.ts';
import type { Database } from '../schema.ts';

export async function addApprovals(db: Database): Promise<void> {
  await db.schema
    .createTable('approvals')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('grains', 'bytea', required)
    .addColumn('environments', 'text', (column) => column.notNull().defaultTo('{}'))
    .addColumn('synced', 'integer', required)
    .execute();
  await sql`
    insert into approvals (id, grains, synced)
    select id, grains, 1 from minions where length(grains) > 0
  `.execute(db);
}
