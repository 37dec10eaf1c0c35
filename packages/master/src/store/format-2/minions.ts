import type { Database } from '../schema.ts';

export async function addMinionStamps({ schema }: Database): Promise<void> {
  await schema
    .alterTable('minions')
    .addColumn('stamp', 'text', (column) => column.notNull().defaultTo(''))
    .execute();
  // In the row, the stamp lies behind the pillar.
  await schema.createIndex('minion_stamps').on('minions').columns(['id', 'stamp']).execute();
}
