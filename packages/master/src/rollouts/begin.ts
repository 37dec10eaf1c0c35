import { newJid } from '@brine/common/protocol/jid.ts';
import type { Principal } from '../access/principal.ts';
import { presenceOf } from '../cluster/presence.ts';
import type { Entry, Plan, View } from '../control/rollout-record.ts';
import type { RolloutRequest, StartedRollout } from '../control/rollouts.ts';
import { inheritCause } from '../jobs/causes.ts';
import { encodeSpec } from '../jobs/describe.ts';
import { specFor, type JobParts } from '../jobs/publisher.ts';
import { parseBatchSize } from './batch-size.ts';
import { appendLog, insertRollout } from './queries.ts';

/** Long enough for a server to reboot. */
const LOST_WAIT_MS = 600_000;
const PLAIN: View = {
  together: false,
  hideAbsent: false,
  summary: false,
  verbose: false,
  showJid: false,
};

/** Matches the target, once and for all, and stores the rollout for a driver to find. */
export async function beginRollout(
  parts: JobParts,
  principal: Principal,
  request: RolloutRequest,
  hungUp: AbortSignal,
): Promise<StartedRollout> {
  const { timeoutMs, deliverWithinMs = 0 } = request;
  const sizeFor = parseBatchSize(request.batch);
  const spec = specFor(principal, request);
  // Too large a job is refused now, and not in each turn.
  encodeSpec(spec);

  const targeted = await parts.publisher.choose(request);
  const { minions, missing } = targeted;
  if (minions.length + missing.length === 0) return { ...targeted, id: null, unreached: [] };

  const { absent } = await presenceOf(parts, minions);
  const unreached = deliverWithinMs ? [] : minions.filter((id) => absent.has(id));

  const id = newJid();
  const plan: Plan = {
    created: Date.now(),
    spec,
    minions: [...missing, ...minions],
    size: sizeFor(minions.length - unreached.length),
    waitMs: request.waitMs ?? 0,
    maxFailures: request.maxFailures,
    lostWaitMs: request.lostWaitMs ?? LOST_WAIT_MS,
    timeoutMs,
    deliverWithinMs,
    view: request.view ?? PLAIN,
  };
  const leftOut: Entry[] = [];
  if (missing.length > 0) leftOut.push({ kind: 'skipped', minions: missing, why: 'no key' });
  if (unreached.length > 0) leftOut.push({ kind: 'skipped', minions: unreached, why: 'absent' });
  // An operator who pressed Ctrl-C while the target was being matched wants no rollout.
  hungUp.throwIfAborted();
  await parts.store.write(async (db) => {
    await insertRollout(db, id, plan);
    await inheritCause(db, principal.cause, id);
    await appendLog(db, id, 0, leftOut);
  });
  return { ...targeted, id, unreached };
}
