import type { Database } from '../store/schema.ts';

/** Far longer than a minion goes on repeating a request. */
const REMEMBER_MS = 5 * 60_000;
let sweptAt = 0;

/** False if this event has been fired already. */
export async function noteFired(db: Database, minion: string, token: string): Promise<boolean> {
  if (Date.now() - sweptAt > REMEMBER_MS) {
    sweptAt = Date.now();
    await db
      .deleteFrom('fired_events')
      .where('created', '<', sweptAt - REMEMBER_MS)
      .execute();
  }
  const added = await db
    .insertInto('fired_events')
    .values({ minion, token, created: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .returning('token')
    .execute();
  return added.length > 0;
}

/** Whether a minion was sent this job, and has not yet returned it. */
export async function isUnderWay(db: Database, jid: string, minion: string): Promise<boolean> {
  const found = await db
    .selectFrom('deliveries')
    .select('status')
    .where('jid', '=', jid)
    .where('minion', '=', minion)
    .executeTakeFirst();
  return found?.status === 'sent' || found?.status === 'running';
}

interface Announced {
  readonly minions: string[];
  readonly listed: number;
}

export async function lastAnnounced(db: Database): Promise<Announced> {
  const row = await db.selectFrom('announced_presence').selectAll().executeTakeFirst();
  return { minions: row?.minions ? row.minions.split('\n') : [], listed: row?.listed ?? 0 };
}

export async function noteAnnounced(db: Database, minions: readonly string[]): Promise<void> {
  await db.deleteFrom('announced_presence').execute();
  const row = { minions: minions.join('\n'), listed: Date.now() };
  await db.insertInto('announced_presence').values(row).execute();
}
