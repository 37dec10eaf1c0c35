import type { Database } from './schema.ts';

export interface MinionData {
  readonly id: string;
  readonly grains?: Uint8Array;
  readonly pillar?: Uint8Array | null;
}

/** Keeps what targets read. Without `pillar`, the last one stays. */
export async function saveMinion(
  db: Database,
  id: string,
  data: { grains: Uint8Array; pillar?: Uint8Array },
): Promise<void> {
  await db
    .insertInto('minions')
    .values({ id, ...data })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(data))
    .execute();
}

export function readMinions(
  db: Database,
  ids: readonly string[],
  columns: readonly ('grains' | 'pillar')[],
): Promise<MinionData[]> {
  return db
    .selectFrom('minions')
    .select(['id', ...columns])
    .where('id', 'in', ids)
    .execute();
}
