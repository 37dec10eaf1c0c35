import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { printable } from '@brine/common/text/printable.ts';
import type { Store } from '../store/store.ts';
import { addAuditRecords, MAX_SUBJECT_LENGTH } from './audit.ts';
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
  /** Whether the config grants it to the minion that asks. A `peer` may do nothing else. */
  readonly granted?: boolean;
}

export interface GateParts {
  readonly log: Log;
  readonly store: Store;
}

/** The master's own user may do anything. A peer is a minion and a template runs for one, so they may not. */
function refusalOf({ user, via }: Principal, action: Action): string | null {
  const { operation, effect, subjects, granted } = action;
  if (via === 'peer' && !granted) {
    const [key, verb] = operation === 'runner' ? ['peer_run', 'run'] : ['peer', operation];
    const subject = printable(subjects.join().slice(0, MAX_SUBJECT_LENGTH));
    return `the master's ${key} does not let ${user} ${verb} ${subject}`;
  }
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
