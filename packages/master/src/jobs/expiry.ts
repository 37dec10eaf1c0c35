import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { expireJobs } from '../store/jobs.ts';
import type { Store } from '../store/store.ts';

const MAX_INTERVAL_MS = 60_000;
/** A job of a large fleet is many rows, and the master serves nobody while it deletes them. */
const JOBS_PER_COMMIT = 10;

/** Deletes old jobs from time to time; with 0 seconds, never. Gives the function that stops it. */
export function expireOldJobs(store: Store, keepSeconds: number, log: Log): () => void {
  const keepMs = keepSeconds * 1000;
  let timer: NodeJS.Timeout | undefined;
  let stopped = keepMs === 0;

  async function sweep(): Promise<void> {
    const deleted = await store
      .write((db) => expireJobs(db, Date.now() - keepMs, JOBS_PER_COMMIT))
      .catch((error) => log.error(`cannot expire old jobs: ${messageOf(error)}`));
    schedule(deleted === JOBS_PER_COMMIT ? 0 : Math.min(keepMs, MAX_INTERVAL_MS));
  }
  function schedule(ms: number): void {
    if (!stopped) timer = setTimeout(() => void sweep(), ms);
  }

  schedule(Math.min(keepMs, MAX_INTERVAL_MS));
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
