import type { Call } from '@brine/common/cli/arguments.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { masterId } from '@brine/minion/context/embed.ts';
import type { RunnerContext } from './define.ts';
import { endRun, insertRun, LEASE_MS, renewRun } from './run-queries.ts';

/** Stores that a run has begun. Gives the function that stores how it ended. */
export async function keepRun(
  { store, config, log, jid, principal: { user } }: RunnerContext,
  call: Call,
  out?: 'highstate' | 'nested',
): Promise<(ending: Dict, retcode: number) => Promise<void>> {
  const id = await masterId(config);
  const spec = encode({ calls: [call], target: id, targetType: 'list', user });
  await store.write((db) => insertRun(db, jid, id, spec));
  const renew = (): void => void store.write((db) => renewRun(db, jid)).catch(() => {});
  const renewals = setInterval(renew, LEASE_MS / 4).unref();
  return async (ending, retcode) => {
    clearInterval(renewals);
    // The work is done, and its result must still reach whoever waits for it.
    await store
      .write((db) => endRun(db, jid, encode(ending), retcode, out))
      .catch((error) => log.error(`cannot store the result of ${jid}: ${messageOf(error)}`));
  };
}
