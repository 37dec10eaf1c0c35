// A runner's run is kept as a job whose one minion is the master, so it is listed and expires as
// jobs do. It has no journal, which keeps a minion of the same id from getting it or answering it.
import { encrypted } from '../store/encryption.ts';
import { insertJob, type Delivery, type Job } from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';

/** A run moves its job's deadline on by this much while it lives. */
export const LEASE_MS = 30_000;

export function insertRun(db: Database, jid: string, id: string, spec: Uint8Array): Promise<void> {
  const created = Date.now();
  const job = { jid, spec, created, deadline: created + LEASE_MS };
  return insertJob(db, job, [{ minion: id, status: 'running', journal: null }]);
}

export async function renewRun(db: Database, jid: string): Promise<void> {
  const deadline = Date.now() + LEASE_MS;
  await db.updateTable('jobs').set({ deadline }).where('jid', '=', jid).execute();
}

export async function endRun(
  db: Database,
  jid: string,
  ending: Uint8Array,
  retcode: number,
  out: 'highstate' | 'nested' = 'highstate',
): Promise<void> {
  const value = await encrypted(db, ending);
  const success = Number(retcode === 0);
  await db
    .updateTable('deliveries')
    .set({ status: 'returned', updated: Date.now(), value, retcode, success, out })
    .where('jid', '=', jid)
    .execute();
}

/** Whether this is a run whose process ended without a result. */
export function isAbandonedRun({ status, journal }: Delivery, { deadline }: Job): boolean {
  return status === 'running' && journal === null && deadline < Date.now();
}
