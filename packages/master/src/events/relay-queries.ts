import { encrypted } from '../store/encryption.ts';
import type { Database, Tables } from '../store/schema.ts';

export type ListenerRow = Tables['listeners'];
export type Relayed = Tables['relayed_events'];

export function allListeners(db: Database): Promise<ListenerRow[]> {
  return db.selectFrom('listeners').selectAll().execute();
}

export async function addListener(db: Database, row: ListenerRow): Promise<void> {
  await db.insertInto('listeners').values(row).execute();
}

export async function removeListener(db: Database, id: string): Promise<void> {
  await db.deleteFrom('listeners').where('id', '=', id).execute();
  await db.deleteFrom('relayed_events').where('listener', '=', id).execute();
}

/** Stores a batch, unless it is there already or its listener has gone. */
export async function addRelayed(db: Database, batch: Relayed): Promise<void> {
  const listener = db.selectFrom('listeners').select('id').where('id', '=', batch.listener);
  if (!(await listener.executeTakeFirst())) return;
  await db
    .insertInto('relayed_events')
    .values({ ...batch, news: await encrypted(db, batch.news) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function nextRelayed(db: Database, listener: string, limit: number): Promise<Relayed[]> {
  const batches = db.selectFrom('relayed_events').selectAll().where('listener', '=', listener);
  return batches.orderBy('n').limit(limit).execute();
}

export async function removeRelayed(db: Database, batches: readonly Relayed[]): Promise<void> {
  for (const { listener, sender, n } of batches) {
    await db
      .deleteFrom('relayed_events')
      .where((row) => row.and({ listener, sender, n }))
      .execute();
  }
}
