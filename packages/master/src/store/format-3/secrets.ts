import type { Database } from '../schema.ts';

export async function addReturnSecrets({ schema }: Database): Promise<void> {
  await schema.alterTable('deliveries').addColumn('secrets', 'text').execute();
}
