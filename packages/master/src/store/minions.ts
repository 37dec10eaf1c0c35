import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { approveFirstGrains } from './approvals.ts';
import { touchMine } from './mine.ts';
import type { Database } from './schema.ts';
import { withValuesTable } from './values-table.ts';

export interface MinionData {
  readonly id: string;
  readonly stamp: string;
  readonly grains?: Uint8Array;
  readonly pillar?: Uint8Array | null;
}

/** What targets read. Without `pillar`, the last one stays. */
export interface GivenData {
  readonly id: string;
  readonly grains: Uint8Array;
  readonly pillar?: Uint8Array;
}

/** Random, since a count could come round again after a key is deleted. */
const newStamp = (): string => randomBytes(9).toString('base64url');

/** Leaves alone the rows that would not change, as most would not when a fleet reconnects. */
export async function saveMinions(db: Database, given: readonly GivenData[]): Promise<void> {
  const latest = new Map<string, { id: string; grains: Uint8Array; pillar: Uint8Array | null }>();
  for (const { id, grains, pillar } of given)
    latest.set(id, { id, grains, pillar: pillar ?? latest.get(id)?.pillar ?? null });
  const upsert = sql<{ id: string }>`
    insert into minions (id, grains, pillar, stamp)
    select id, grains, pillar, ${newStamp()} from given where true
    on conflict (id) do update set stamp = excluded.stamp,
      grains = excluded.grains, pillar = coalesce(excluded.pillar, minions.pillar)
    where minions.grains <> excluded.grains
      or excluded.pillar is not null and (minions.pillar is null or minions.pillar <> excluded.pillar)
    returning id`;
  const columns = { id: 'text', grains: 'bytea', pillar: 'bytea' } as const;
  const changed = await withValuesTable(db, columns, [...latest.values()], upsert);
  if (changed.length === 0) return;
  const ids = new Set(changed.map(({ id }) => id));
  // A minion that was given a pillar has its approval already.
  const unapproved = [...latest.values()].filter(({ id, pillar }) => ids.has(id) && !pillar);
  if (unapproved.length > 0) await approveFirstGrains(db, unapproved);
  await touchMine(db, [...ids]);
}

export async function lacksPillar(db: Database, id: string): Promise<boolean> {
  const { rows } = await sql`select 1 from minions where id = ${id} and pillar is not null`.execute(
    db,
  );
  return rows.length === 0;
}

/** Every minion's stamp. A row for each would cost ten times as much. */
export async function readStamps(db: Database): Promise<Map<string, string>> {
  const { rows } = await sql<{ pairs: string | null }>`
    select string_agg(id || ':' || stamp, ' ') as pairs from minions
  `.execute(db);
  const stamps = new Map<string, string>();
  for (const pair of rows[0]?.pairs?.split(' ') ?? []) {
    const colon = pair.indexOf(':');
    stamps.set(pair.slice(0, colon), pair.slice(colon + 1));
  }
  return stamps;
}

/** Forgets these minions' grains or pillar, until they next give them. */
export async function clearMinions(
  db: Database,
  ids: readonly string[],
  column: 'grains' | 'pillar',
): Promise<void> {
  // The column of grains cannot be null.
  const cleared = column === 'grains' ? { grains: Buffer.alloc(0) } : { pillar: null };
  await db
    .updateTable('minions')
    .set({ ...cleared, stamp: newStamp() })
    .where('id', 'in', ids)
    .execute();
  await touchMine(db, ids);
}

export async function readMinions(
  db: Database,
  ids: readonly string[],
  columns: readonly ('grains' | 'pillar')[],
): Promise<MinionData[]> {
  const rows: MinionData[] = await db
    .selectFrom('minions')
    .select(['id', 'stamp', ...columns])
    .where('id', 'in', ids)
    .execute();
  return rows.map((row) => (row.grains?.length === 0 ? { ...row, grains: undefined } : row));
}
