import { setTimeout as wait } from 'node:timers/promises';
import { StoreLost } from './backend.ts';

const RETRY_MS = 500;

/** Retries an idempotent write while the database is down and its minion is still connected. */
export async function retryWhileStoreIsDown<T>(
  requester: { readonly ended: boolean },
  write: () => Promise<T>,
): Promise<T> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof StoreLost) || requester.ended) throw error;
      await wait(RETRY_MS);
    }
  }
}
