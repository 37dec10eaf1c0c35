import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Store } from '../store/store.ts';
import { addAuditRecords } from './audit.ts';
import type { Principal } from './principal.ts';

/**
 * `reads-minion-data`: it reads only what minions have reported, and leaves out what the minion that
 * asks may not see. `reads`: it changes nothing. `changes`: it may change a host, a key or the store.
 */
export type Effect = 'reads-minion-data' | 'reads' | 'changes';

export interface Action {
  readonly operation: 'publish' | 'rollout' | 'runner' | 'keys' | 'watch' | 'listen';
  readonly effect: Effect;
  /** What it acts on, such as `test.ping on web*`. Each has a record. They hold no arguments, which may be secret. */
  readonly subjects: readonly string[];
}

export interface GateParts {
  readonly log: Log;
  readonly store: Store;
}

/** The master's own user may do anything. A template runs for a minion, so it may not. */
function refusalOf({ via }: Principal, { effect, subjects }: Action): string | null {
  if (via !== 'template' || effect === 'reads-minion-data') return null;
  return `${subjects.join()} cannot be called from a template, which may only read the mine and minions' grains and pillar`;
}

/**
 * Every operation calls this before it acts. It throws unless the action is allowed and, if the
 * action changes anything, its audit record is on disk.
 */
export async function passGate(
  { log, store }: GateParts,
  principal: Principal,
  action: Action,
): Promise<void> {
  const refusal = refusalOf(principal, action);
  // A fleet's pillar reads the mine thousands of times, at nobody's request.
  if (principal.via === 'template' && !refusal) return;
  const { user: actor, via } = principal;
  const records = action.subjects.map((subject) => ({
    actor,
    via,
    operation: action.operation,
    subject,
    refusal,
  }));
  const stored = store.write((db) => addAuditRecords(db, records));
  if (action.effect === 'changes' && !refusal) return stored;
  // An operator must be able to look while the disk is full.
  stored.catch((error) => log.warn(`an audit record is lost: ${messageOf(error)}`));
  if (refusal) throw new BrineError(refusal);
}
