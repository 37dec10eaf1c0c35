import { newJid } from '@brine/common/protocol/jid.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { presenceOf } from '../cluster/presence.ts';
import type { Entry, Plan, View } from '../control/rollout-record.ts';
import type { RolloutRequest, StartedRollout } from '../control/rollouts.ts';
import { encodeSpec } from '../jobs/describe.ts';
import { subsetOf } from '../minions/targets.ts';
import type { MasterParts } from '../parts.ts';
import { inheritCause } from '../reactor/queries.ts';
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
  parts: MasterParts,
  request: RolloutRequest,
  { signal: hungUp, cause }: Caller,
): Promise<StartedRollout> {
  const { calls, target, targetType, user, subset, timeoutMs, deliverWithinMs = 0 } = request;
  const sizeFor = parseBatchSize(request.batch);
  const spec = { calls, target, targetType, user, secrets: request.secrets };
  // Too large a job is refused now, and not in each turn.
  encodeSpec(spec);

  const targeted = await parts.publisher.resolve(request);
  const { missing } = targeted;
  if (targeted.minions.length + missing.length === 0)
    return { ...targeted, id: null, unreached: [] };
  const { connected, absent } = await presenceOf(parts, targeted.minions);
  const minions = subset
    ? subsetOf(targeted.minions, subset, (id) => connected.has(id)).sort(compareText)
    : targeted.minions;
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
    await inheritCause(db, cause, id);
    await appendLog(db, id, 0, leftOut);
  });
  return { ...targeted, minions, id, unreached };
}
