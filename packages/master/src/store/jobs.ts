import { sql } from 'kysely';
import type { Return } from '@brine/common/protocol/job.ts';
import type { Database, DeliveryStatus, Tables } from './schema.ts';
import { batches } from './store.ts';

export type Job = Tables['jobs'];
export type Delivery = Pick<Tables['deliveries'], 'minion' | 'status' | 'journal'>;
export type OpenDelivery = Job & Delivery;

/** Spelled as the index spells it, or SQLite would not use the index. */
const IS_OPEN = sql<boolean>`status in ('queued', 'sent', 'running')`;

export async function insertJob(db: Database, job: Job, deliveries: Delivery[]): Promise<void> {
  await db.insertInto('jobs').values(job).execute();
  for (const batch of batches(deliveries)) {
    const rows = batch.map((delivery) => ({ ...delivery, jid: job.jid, updated: job.created }));
    await db.insertInto('deliveries').values(rows).execute();
  }
}

export function findJob(db: Database, jid: string): Promise<Job | undefined> {
  return db.selectFrom('jobs').selectAll().where('jid', '=', jid).executeTakeFirst();
}

export function allJobs(db: Database): Promise<Job[]> {
  return db.selectFrom('jobs').selectAll().orderBy('jid').execute();
}

export async function runningJids(db: Database): Promise<string[]> {
  const running = db.selectFrom('deliveries').where(IS_OPEN).where('status', '=', 'running');
  return (await running.select('jid').distinct().orderBy('jid').execute()).map(({ jid }) => jid);
}

export function deliveriesOf(db: Database, jid: string): Promise<Delivery[]> {
  return db
    .selectFrom('deliveries')
    .select(['minion', 'status', 'journal'])
    .where('jid', '=', jid)
    .orderBy('minion')
    .execute();
}

export function openDeliveries(db: Database, minion: string): Promise<OpenDelivery[]> {
  return db
    .selectFrom('deliveries')
    .innerJoin('jobs', 'jobs.jid', 'deliveries.jid')
    .selectAll('jobs')
    .select(['minion', 'status', 'journal'])
    .where('minion', '=', minion)
    .where(IS_OPEN)
    .orderBy('jobs.jid')
    .execute();
}

/** Moves a delivery on, if it is where the caller believes. */
export async function advance(
  db: Database,
  { jid, minion }: { jid: string; minion: string },
  from: DeliveryStatus,
  to: Pick<Delivery, 'status'> & Partial<Pick<Delivery, 'journal'>>,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('deliveries')
    .set({ ...to, updated: Date.now() })
    .where('jid', '=', jid)
    .where('minion', '=', minion)
    .where('status', '=', from)
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}

/** Stores a return, unless there is one already or the minion was never sent the job. */
export async function storeReturn(
  db: Database,
  jid: string,
  minion: string,
  { value, retcode, success, out, interrupted }: Return,
): Promise<boolean> {
  const status = interrupted ? 'interrupted' : 'returned';
  const { numAffectedRows = 0n } = await sql`
    update deliveries
    set status = ${status}, updated = ${Date.now()},
      value = ${value}, retcode = ${retcode}, success = ${Number(success)}, out = ${out}
    where jid = ${jid} and minion = ${minion} and value is null and journal is not null
  `.execute(db);
  return numAffectedRows > 0n;
}

export async function readReturn(
  db: Database,
  jid: string,
  minion: string,
): Promise<Return | undefined> {
  const { rows } = await sql<Tables['deliveries']>`
    select * from deliveries where jid = ${jid} and minion = ${minion}
  `.execute(db);
  const [row] = rows;
  if (!row?.value) return undefined;
  return {
    value: row.value,
    retcode: row.retcode ?? 1,
    success: Boolean(row.success),
    out: row.out ?? 'nested',
    interrupted: row.status === 'interrupted',
  };
}

/**
 * Deletes up to `limit` jobs with no activity since `before`, and gives how many. One whose return
 * an accepted minion may still hold is kept, however old.
 */
export async function expireJobs(db: Database, before: number, limit: number): Promise<number> {
  const { rows } = await sql<{ jid: string }>`
    select jid from jobs
    where created < ${before} and deadline < ${Date.now()} and not exists (
      select 1 from deliveries where deliveries.jid = jobs.jid and (
        updated >= ${before} or status in ('sent', 'running')
          and minion in (select id from keys where status = 'accepted')))
    order by jid limit ${limit}
  `.execute(db);
  const jids = rows.map(({ jid }) => jid);
  if (jids.length === 0) return 0;
  await db.deleteFrom('deliveries').where('jid', 'in', jids).execute();
  await db.deleteFrom('jobs').where('jid', 'in', jids).execute();
  return jids.length;
}
