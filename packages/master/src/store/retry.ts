import { setTimeout as wait } from 'node:timers/promises';
import { StoreLost } from './backend.ts';

const RETRY_MS = 500;

/** Repeats a minion's write, which must bear that, while the database is away and the minion waits. */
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
