import { touchMine } from './mine.ts';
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
  await touchMine(db, [id]);
}

/** Forgets these minions' grains or pillar, until they next give them. */
export async function clearMinions(
  db: Database,
  ids: readonly string[],
  column: 'grains' | 'pillar',
): Promise<void> {
  // The column of grains cannot be null.
  const cleared = column === 'grains' ? { grains: Buffer.alloc(0) } : { pillar: null };
  await db.updateTable('minions').set(cleared).where('id', 'in', ids).execute();
  await touchMine(db, ids);
}

export async function readMinions(
  db: Database,
  ids: readonly string[],
  columns: readonly ('grains' | 'pillar')[],
): Promise<MinionData[]> {
  const rows: MinionData[] = await db
    .selectFrom('minions')
    .select(['id', ...columns])
    .where('id', 'in', ids)
    .execute();
  return rows.map((row) => (row.grains?.length === 0 ? { ...row, grains: undefined } : row));
}
