// Which masters share the store, and which minions each has. These queries run on PostgreSQL alone.
import { sql } from 'kysely';
import type { Database, Tables } from '../store/schema.ts';

export type Master = Tables['masters'];
export type Connection = Tables['connections'];

/** A master that has not been seen for this long is taken for dead. */
const LIVING_MS = 6000;

const NOW = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::double precision`;
const LIVES = sql<boolean>`seen > ${NOW} - ${sql.lit(LIVING_MS)}`;

export async function markSeen(
  db: Database,
  master: Omit<Master, 'started' | 'seen'>,
): Promise<void> {
  await db
    .insertInto('masters')
    .values({ ...master, started: NOW, seen: NOW })
    .onConflict((row) => row.column('id').doUpdateSet({ ...master, seen: NOW }))
    .execute();
}

export async function markStopped(db: Database, id: string): Promise<void> {
  const seen = sql<number>`${NOW} - ${sql.lit(LIVING_MS)}`;
  await db.updateTable('masters').set({ seen }).where('id', '=', id).execute();
}

/** The oldest first. */
export function livingMasters(db: Database): Promise<Master[]> {
  return db
    .selectFrom('masters')
    .selectAll()
    .where(LIVES)
    .orderBy('started')
    .orderBy('id')
    .execute();
}

/** Forgets the masters that have not been seen for `ms`, and the minions that they had. */
export async function forgetMasters(db: Database, ms: number): Promise<void> {
  await db
    .deleteFrom('masters')
    .where('seen', '<', sql<number>`${NOW} - ${sql.lit(ms)}`)
    .execute();
  await db
    .deleteFrom('connections')
    .where('master', 'not in', db.selectFrom('masters').select('id'))
    .execute();
}

/** The connections that masters other than `own` have, or had when they died. */
export function connectionsElsewhere(
  db: Database,
  own: string,
  among?: readonly string[],
): Promise<(Connection & { lives: boolean })[]> {
  return db
    .selectFrom('connections')
    .innerJoin('masters', 'masters.id', 'master')
    .selectAll('connections')
    .select(LIVES.as('lives'))
    .where('master', '!=', own)
    .$if(among !== undefined, (query) => query.where(sql<boolean>`minion = any(${among})`))
    .execute();
}

export async function minionsOf(db: Database, master: string): Promise<string[]> {
  const rows = await db
    .selectFrom('connections')
    .select('minion')
    .where('master', '=', master)
    .execute();
  return rows.map(({ minion }) => minion);
}

/** With `displace`, they take the place of these minions' other connections. */
export async function addConnections(
  db: Database,
  rows: Connection[],
  displace: boolean,
): Promise<void> {
  if (displace)
    await sql`delete from connections where minion = any(${rows.map(({ minion }) => minion)})`.execute(
      db,
    );
  await db
    .insertInto('connections')
    .values(rows)
    .onConflict((row) => row.doNothing())
    .execute();
}

export async function dropConnections(
  db: Database,
  master: string,
  minions: readonly string[],
): Promise<void> {
  await sql`delete from connections where master = ${master} and minion = any(${minions})`.execute(
    db,
  );
}
