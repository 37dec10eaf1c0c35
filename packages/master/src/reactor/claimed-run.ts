import { str } from '@brine/common/values/repr.ts';
import type { RunOutcome } from '../operations/launch-runner.ts';
import type { Store } from '../store/store.ts';
import { claimReaction, endReaction, renewReaction } from './queries.ts';

const LEASE_MS = 10_000;
const MAX_SHOWN = 1000;

export const faultOf = ({ jid, value, retcode }: RunOutcome): string | undefined =>
  retcode === 0 ? undefined : `run ${jid} failed: ${str(value).slice(0, MAX_SHOWN)}`;

/**
 * Runs the runner of the reaction `id` in this process, unless another has claimed it. The process
 * keeps the row itself, so that it needs no master to begin or to end.
 */
export async function runClaimed(
  store: Store,
  id: string,
  run: () => Promise<RunOutcome>,
): Promise<RunOutcome | undefined> {
  if (!(await store.write((db) => claimReaction(db, id, Date.now() + LEASE_MS)))) return undefined;
  // While the store is away, no master can see that the lease has run out either.
  const renew = (): void =>
    void store.write((db) => renewReaction(db, id, Date.now() + LEASE_MS)).catch(() => {});
  const renewals = setInterval(renew, LEASE_MS / 4);
  const outcome = await run().finally(() => clearInterval(renewals));
  // The master that launched it is told the outcome as well, and then removes the row.
  await store.write((db) => endReaction(db, id, faultOf(outcome))).catch(() => {});
  return outcome;
}
