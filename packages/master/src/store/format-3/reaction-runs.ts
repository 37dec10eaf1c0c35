import type { Database } from '../schema.ts';

export async function addReactionRuns({ schema }: Database): Promise<void> {
  await schema.alterTable('reactions').addColumn('jid', 'text').execute();
  await schema.alterTable('reactions').addColumn('lease', 'double precision').execute();
  await schema.alterTable('reactions').addColumn('fault', 'text').execute();
}
