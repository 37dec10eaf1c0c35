import type { MasterConfig } from '@brine/common/config/master.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { expireAuditRecords } from '../access/audit.ts';
import { expireJobs } from '../store/jobs.ts';
import type { Store } from '../store/store.ts';

const MAX_INTERVAL_MS = 60_000;
/** A job of a large fleet is many rows, and the master serves nobody while it deletes them. */
const JOBS_PER_COMMIT = 10;

/** Deletes old jobs and audit records from time to time. Gives the function that stops it. */
export function startExpiry(store: Store, config: MasterConfig, log: Log): () => void {
  const keepMs = config.keep_jobs_seconds * 1000;
  const intervalMs = Math.min(keepMs || Infinity, MAX_INTERVAL_MS);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;

  async function sweep(): Promise<void> {
    const deleted = await store
      .write(async (db) => {
        await expireAuditRecords(db, config);
        return keepMs === 0 ? 0 : expireJobs(db, Date.now() - keepMs, JOBS_PER_COMMIT);
      })
      .catch((error) => log.error(`cannot expire old jobs: ${messageOf(error)}`));
    schedule(deleted === JOBS_PER_COMMIT ? 0 : intervalMs);
  }
  function schedule(ms: number): void {
    if (!stopped) timer = setTimeout(() => void sweep(), ms);
  }

  schedule(intervalMs);
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
