import { required } from '../columns.ts';
import type { Database } from '../schema.ts';

/** The origin of a store that had keys before origins were noted. */
export const OLDER_FORMAT = 'older format';

export async function addRevocations(db: Database): Promise<void> {
  const { schema } = db;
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
  if (await db.selectFrom('keys').select('id').limit(1).executeTakeFirst())
    await db.insertInto('origin').values({ identity: OLDER_FORMAT }).execute();
}
