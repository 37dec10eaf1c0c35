import type { Database } from '../store/schema.ts';

/** `event` waits to be rendered, `job` and `runner` to be done, and `started` to end. */
export type Stage = 'event' | 'job' | 'runner' | 'started';

export interface EventsTables {
  /** The events that minions have fired lately, so that a repeated request fires nothing. */
  fired_events: { minion: string; token: string; created: number };
  listeners: { id: string; master: string; tagmatch: string };
  /** The `n`th batch from the master `sender` to a listener on another. */
  relayed_events: { listener: string; sender: string; n: number; news: Uint8Array };
  /** One row: the ids last announced, a line each, and when they were last listed in full. */
  announced_presence: { minions: string; listed: number };
  reactions: {
    id: string;
    master: string;
    stage: Stage;
    /** The minion that the event is about, or else its tag. */
    source: string;
    /** What it counts for against the limit of the queue, in bytes. */
    weight: number;
    work: Uint8Array;
    /** The run of a runner that has passed the checks for loops. */
    jid?: string | null;
    /** Until when the process of a `started` runner counts as alive. It moves this on by itself. */
    lease?: number | null;
    /** How that runner failed. */
    fault?: string | null;
  };
  /** The reactions that led to a job or run. `root` names the event that began them. */
  causes: { jid: string; root: string; chain: Uint8Array; created: number };
  repeat_credits: { root: string; credit: number; created: number };
}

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
