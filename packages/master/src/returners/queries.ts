import { decrypted, encrypted } from '../store/encryption.ts';
import type { Database, Tables } from '../store/schema.ts';

type Row = Tables['returner_backlog'];
/** One master's part of one destination's backlog. */
export type Share = Pick<Row, 'sink' | 'master'>;
export type Heading = Pick<Row, 'id' | 'weight' | 'created'>;

export async function addItem(db: Database, row: Row): Promise<void> {
  const item = await encrypted(db, row.item);
  await db
    .insertInto('returner_backlog')
    .values({ ...row, item })
    .execute();
}

export function headings(
  db: Database,
  { sink, master }: Share,
  { after, order, limit }: { after: string; order: 'asc' | 'desc'; limit: number },
): Promise<Heading[]> {
  return db
    .selectFrom('returner_backlog')
    .select(['id', 'weight', 'created'])
    .where('sink', '=', sink)
    .where('master', '=', master)
    .where('id', '>', after)
    .orderBy('id', order)
    .limit(limit)
    .execute();
}

/** An item that another key encrypted is undefined. */
export async function readItems(
  db: Database,
  ids: readonly string[],
): Promise<{ id: string; item: Uint8Array | undefined }[]> {
  if (ids.length === 0) return [];
  const query = db.selectFrom('returner_backlog').select(['id', 'item']).where('id', 'in', ids);
  const rows = await query.orderBy('id').execute();
  return Promise.all(rows.map(async ({ id, item }) => ({ id, item: await decrypted(db, item) })));
}

/** Gives the weight that was removed. */
export async function removeItems(db: Database, ids: readonly string[]): Promise<number> {
  const query = db.deleteFrom('returner_backlog').where('id', 'in', ids).returning('weight');
  return (await query.execute()).reduce((sum, { weight }) => sum + weight, 0);
}

export async function weightOf(db: Database, { sink, master }: Share): Promise<number> {
  const { weight } = await db
    .selectFrom('returner_backlog')
    .select(({ fn }) => fn.sum('weight').as('weight'))
    .where('sink', '=', sink)
    .where('master', '=', master)
    .executeTakeFirstOrThrow();
  return Number(weight ?? 0);
}

export async function hasOrphans(db: Database, sink: string, living: string[]): Promise<boolean> {
  const rows = db.selectFrom('returner_backlog').select('master').where('sink', '=', sink);
  return (await rows.where('master', 'not in', living).limit(1).execute()).length > 0;
}

/** Gives how many items it took over. */
export async function adoptOrphans(
  db: Database,
  { sink, master }: Share,
  living: string[],
): Promise<number> {
  const rows = db.updateTable('returner_backlog').set({ master }).where('sink', '=', sink);
  return Number((await rows.where('master', 'not in', living).executeTakeFirst()).numUpdatedRows);
}

export interface Summary {
  readonly sink: string;
  readonly items: number;
  readonly bytes: number;
  /** When the oldest item was added. */
  readonly since: number;
}

export async function summaries(db: Database): Promise<Summary[]> {
  const rows = await db
    .selectFrom('returner_backlog')
    .select(({ fn }) => [
      'sink',
      fn.countAll().as('items'),
      fn.sum('weight').as('bytes'),
      fn.min('created').as('since'),
    ])
    .groupBy('sink')
    .orderBy('sink')
    .execute();
  return rows.map((row) => ({ ...row, items: Number(row.items), bytes: Number(row.bytes) }));
}

/** Gives how many items it removed. */
export async function clearSink(db: Database, sink: string): Promise<number> {
  const query = db.deleteFrom('returner_backlog').where('sink', '=', sink);
  return Number((await query.executeTakeFirst()).numDeletedRows);
}
