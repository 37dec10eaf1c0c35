import { sql } from 'kysely';
import { batches } from '@brine/common/async/batches.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { secrets, type Return } from '@brine/common/protocol/job.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { decrypted, decryptedSpec, encrypted, LOST_KEY } from './encryption.ts';
import type { Database, DeliveryStatus, Tables } from './schema.ts';
import { withValuesTable } from './values-table.ts';

export type Job = Tables['jobs'];
export type Delivery = Pick<Tables['deliveries'], 'minion' | 'status' | 'journal'>;
export type OpenDelivery = Job & Delivery;
export type DeliveryKey = Pick<Tables['deliveries'], 'jid' | 'minion'>;
export type ReturnOf = DeliveryKey & Return;

/** A larger return is read alone, so that a batch is small. */
const SMALL_RETURN_BYTES = 32 * 1024;
const KEY_COLUMNS = { jid: 'text', minion: 'text' } as const;
const IS_GIVEN = sql`deliveries.jid = given.jid and deliveries.minion = given.minion`;

/** Spelled as the index spells it, or SQLite would not use the index. */
const IS_OPEN = sql<boolean>`status in ('queued', 'sent', 'running')`;

export async function insertJob(db: Database, job: Job, deliveries: Delivery[]): Promise<void> {
  const spec = await encrypted(db, job.spec);
  await db
    .insertInto('jobs')
    .values({ ...job, spec })
    .execute();
  const insert = sql`
    insert into deliveries (jid, updated, minion, status, journal)
    select ${job.jid}, ${job.created}, minion, status, journal from given`;
  await withValuesTable(
    db,
    { minion: 'text', status: 'text', journal: 'text' },
    deliveries,
    insert,
  );
}

const asJob = async <Row extends Job>(db: Database, row: Row): Promise<Row> => ({
  ...row,
  spec: await decryptedSpec(db, row.spec),
});

export async function findJob(db: Database, jid: string): Promise<Job | undefined> {
  const row = await db.selectFrom('jobs').selectAll().where('jid', '=', jid).executeTakeFirst();
  return row && asJob(db, row);
}

export async function allJobs(db: Database): Promise<Job[]> {
  const rows = await db.selectFrom('jobs').selectAll().orderBy('jid').execute();
  return Promise.all(rows.map((row) => asJob(db, row)));
}

const JOBS_PER_PAGE = 100;

/** Reads only as many jobs as the caller takes. */
export async function* newestJobs(db: Database): AsyncGenerator<Job, void> {
  const newest = db.selectFrom('jobs').selectAll().orderBy('jid', 'desc').limit(JOBS_PER_PAGE);
  let rows = await newest.execute();
  for (let last; (last = rows.at(-1)); rows = await newest.where('jid', '<', last.jid).execute())
    for (const row of rows) yield await asJob(db, row);
}

export async function runningJids(db: Database): Promise<string[]> {
  const running = db.selectFrom('deliveries').where(IS_OPEN).where('status', '=', 'running');
  return (await running.select('jid').distinct().orderBy('jid').execute()).map(({ jid }) => jid);
}

/** Sorted here, since PostgreSQL's order depends on its locale. */
export async function deliveriesOf(db: Database, jid: string): Promise<Delivery[]> {
  const rows = db
    .selectFrom('deliveries')
    .select(['minion', 'status', 'journal'])
    .where('jid', '=', jid);
  return (await rows.execute()).sort((a, b) => compareText(a.minion, b.minion));
}

/** The status of a job on each of its minions. A row for each would cost ten times as much. */
export async function statusesOf(db: Database, jid: string): Promise<Map<string, DeliveryStatus>> {
  const { rows } = await sql<{ status: DeliveryStatus; minions: string }>`
    select status, string_agg(minion, ' ') as minions from deliveries where jid = ${jid} group by status
  `.execute(db);
  const statuses = new Map<string, DeliveryStatus>();
  for (const { status, minions } of rows)
    for (const minion of minions.split(' ')) statuses.set(minion, status);
  return statuses;
}

/** What is sent, or queued and still in time, for the minions that `master` has on a shared store. */
export async function pendingDeliveries(
  db: Database,
  master: string,
  statuses: DeliveryStatus[],
): Promise<DeliveryKey[]> {
  const { rows } = await sql<DeliveryKey>`
    select jid, minion from connections join deliveries using (minion) join jobs using (jid)
    where master = ${master} and (deadline > ${Date.now()} or status = 'sent')
      and ${IS_OPEN} and status in (${sql.join(statuses)})
  `.execute(db);
  return rows;
}

export async function openDeliveries(db: Database, minion: string): Promise<OpenDelivery[]> {
  const { rows } = await sql<OpenDelivery>`
    select jobs.*, minion, status, journal from deliveries join jobs using (jid)
    where minion = ${minion} and ${IS_OPEN} order by jid
  `.execute(db);
  return Promise.all(rows.map((row) => asJob(db, row)));
}

/** Changes a delivery's status, if it is still `from`. */
export async function advance(
  db: Database,
  { jid, minion }: DeliveryKey,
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

/** Undoes a job's first send, unless it has been sent again or answered. */
export async function undoSend(
  db: Database,
  job: Job,
  minion: string,
  status: DeliveryStatus,
): Promise<boolean> {
  const { numAffectedRows = 0n } = await sql`
    update deliveries set status = ${status}, journal = null
    where jid = ${job.jid} and minion = ${minion} and status = 'sent' and updated = ${job.created}
  `.execute(db);
  return numAffectedRows > 0n;
}

/** Gives those that may now be sent: they were queued, or with `resend` were sent to the same journal. */
export function markSent(
  db: Database,
  rows: readonly (DeliveryKey & { journal: string; resend: number })[],
): Promise<DeliveryKey[]> {
  const update = sql<DeliveryKey>`
    update deliveries set status = 'sent', journal = given.journal, updated = ${Date.now()}
    from given where ${IS_GIVEN}
      and (status = 'queued' or status = 'sent' and resend = 1 and deliveries.journal = given.journal)
    returning deliveries.jid, deliveries.minion`;
  return withValuesTable(db, { ...KEY_COLUMNS, journal: 'text', resend: 'integer' }, rows, update);
}

/** Changes the status of those deliveries that are still `sent`. */
export async function advanceSent(
  db: Database,
  rows: readonly (DeliveryKey & Pick<Delivery, 'status'>)[],
): Promise<void> {
  const update = sql`
    update deliveries set status = given.status, updated = ${Date.now()}
    from given where ${IS_GIVEN} and deliveries.status = 'sent'`;
  await withValuesTable(db, { ...KEY_COLUMNS, status: 'text' }, rows, update);
}

/** Gives those that it stored: not a second return, nor one from a minion that was never sent the job. */
export async function storeReturns(
  db: Database,
  returns: readonly ReturnOf[],
): Promise<ReturnOf[]> {
  const keyOf = ({ jid, minion }: DeliveryKey): string => jid + minion;
  const firsts = new Map(returns.toReversed().map((returned) => [keyOf(returned), returned]));
  const rows = [];
  for (const { jid, minion, retcode, out, ...rest } of firsts.values()) {
    rows.push({
      jid,
      minion,
      status: rest.interrupted ? 'interrupted' : 'returned',
      value: await encrypted(db, rest.value),
      retcode,
      success: Number(rest.success),
      out,
      secrets: rest.secrets ? await encrypted(db, encode(rest.secrets)) : null,
    });
  }
  const columns = {
    status: 'text',
    value: 'bytea',
    retcode: 'integer',
    success: 'integer',
    out: 'text',
    secrets: 'bytea',
  } as const;
  const update = sql<DeliveryKey>`
    update deliveries set status = given.status, updated = ${Date.now()},
      value = given.value, retcode = given.retcode, success = given.success, out = given.out,
      secrets = given.secrets
    from given where ${IS_GIVEN} and deliveries.value is null and journal is not null
    returning deliveries.jid, deliveries.minion`;
  const stored = new Set(
    (await withValuesTable(db, { ...KEY_COLUMNS, ...columns }, rows, update)).map(keyOf),
  );
  return returns.filter((returned) => stored.delete(keyOf(returned)));
}

type StoredReturn = Pick<
  Tables['deliveries'],
  'status' | 'value' | 'retcode' | 'success' | 'out' | 'secrets'
>;

async function asReturn(db: Database, row: StoredReturn | undefined): Promise<Return | undefined> {
  if (!row?.value) return undefined;
  const value = await decrypted(db, row.value);
  const texts = row.secrets && (await decrypted(db, row.secrets));
  return {
    value: value ?? encode(`The return cannot be read: ${LOST_KEY}`),
    retcode: (value && row.retcode) ?? 1,
    success: Boolean(value && row.success),
    out: (value && row.out) ?? 'nested',
    interrupted: row.status === 'interrupted',
    ...(texts && { secrets: secrets.parse(decode(texts)) }),
  };
}

export async function readReturn(
  db: Database,
  jid: string,
  minion: string,
): Promise<Return | undefined> {
  const { rows } = await sql<StoredReturn>`
    select * from deliveries where jid = ${jid} and minion = ${minion}
  `.execute(db);
  return asReturn(db, rows[0]);
}

/** The returns that these minions have given, by id, with few in memory at once. */
export async function* readReturns(
  db: Database,
  jid: string,
  minions: readonly string[],
): AsyncGenerator<[string, Return]> {
  const select = sql<StoredReturn & { minion: string }>`
    select deliveries.minion, status, retcode, success, out, secrets,
      case when length(value) <= ${sql.lit(SMALL_RETURN_BYTES)} then value end as value
    from given cross join deliveries where ${IS_GIVEN} and value is not null`;
  for (const batch of batches(minions, 256)) {
    const keys = batch.map((minion) => ({ jid, minion }));
    for (const row of await withValuesTable(db, KEY_COLUMNS, keys, select)) {
      const returned = (await asReturn(db, row)) ?? (await readReturn(db, jid, row.minion));
      if (returned) yield [row.minion, returned];
    }
  }
}

/**
 * Deletes up to `limit` jobs with no activity since `before`, and gives how many. One whose return
 * an accepted minion may still hold is kept, however old, and so is one of a rollout that is kept.
 */
export async function expireJobs(db: Database, before: number, limit: number): Promise<number> {
  const { rows } = await sql<{ jid: string }>`
    select jid from jobs
    where created < ${before} and deadline < ${Date.now()} and not exists (
      select 1 from deliveries where deliveries.jid = jobs.jid and (
        updated >= ${before} or status in ('sent', 'running')
          and minion in (select id from keys where status = 'accepted')))
      and not exists (select 1 from rollout_log where rollout_log.jid = jobs.jid)
    order by jid limit ${limit}
  `.execute(db);
  const jids = rows.map(({ jid }) => jid);
  if (jids.length === 0) return 0;
  await db.deleteFrom('deliveries').where('jid', 'in', jids).execute();
  await db.deleteFrom('jobs').where('jid', 'in', jids).execute();
  return jids.length;
}
