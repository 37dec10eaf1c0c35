import { setTimeout as wait } from 'node:timers/promises';
import type { JobSpec } from '@brine/common/protocol/job.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { Principal } from '../access/principal.ts';
import { presenceOf } from '../cluster/presence.ts';
import type { Publication, Published, Target, Targeted } from '../control/service.ts';
import type { EventParts } from '../events/bus.ts';
import type { Keyring } from '../keys/keyring.ts';
import { resolveTarget } from '../minions/resolve-target.ts';
import { RecentVerdicts, subsetOf } from '../minions/targets.ts';
import type { RenderPool } from '../render/pool.ts';
import { checkApproved } from './approved-targets.ts';
import { inheritCause } from './causes.ts';
import { Dispatcher, type DispatchOptions } from './dispatcher.ts';
import { checkReturners } from './returner-checks.ts';

const ARRIVAL_POLL_MS = 50;
const MAX_ARRIVAL_WAIT_MS = 3000;

/** Turns a target into minions, and a request into a job. */
export class Publisher {
  readonly #verdicts = new RecentVerdicts();

  constructor(private readonly parts: Omit<JobParts, 'publisher'>) {}

  /** A malformed target matches nothing, and `fault` says why. */
  async resolve(target: Target & Pick<Publication, 'secrets'>): Promise<Targeted> {
    const { keyring, presence } = this.parts;
    const deadline = performance.now() + MAX_ARRIVAL_WAIT_MS;
    try {
      for (; ; await wait(ARRIVAL_POLL_MS)) {
        const options = { accepted: keyring.acceptedIds(), verdicts: this.#verdicts };
        const targeted = await resolveTarget(this.parts, target, options);
        // A minion whose key was accepted a moment ago is about to give its data.
        const isAwaited = targeted.unjudged.some((id) => presence.isArriving(id));
        if (isAwaited && performance.now() < deadline) continue;
        if (target.secrets) await checkApproved(this.parts, target, targeted.minions);
        return targeted;
      }
    } catch (error) {
      if (!(error instanceof BadTarget)) throw error;
      return { minions: [], missing: [], unjudged: [], fault: error.message };
    }
  }

  /** `resolve`, narrowed to the `subset` that was asked for. Connected minions are taken first. */
  async choose(request: Publication): Promise<Targeted> {
    const targeted = await this.resolve(request);
    if (request.returnTo) await checkReturners(this.parts, request.returnTo, targeted.minions);
    if (!request.subset) return targeted;
    const { connected } = await presenceOf(this.parts, targeted.minions);
    const minions = subsetOf(targeted.minions, request.subset, (id) => connected.has(id));
    return { ...targeted, minions: minions.sort(compareText) };
  }

  /** The job is on disk when this resolves. It has no jid when nothing matched. */
  async publish(
    principal: Principal,
    request: Publication,
    inSameTransaction: DispatchOptions['inSameTransaction'] = (db, jid) =>
      inheritCause(db, principal.cause, jid),
  ): Promise<Published> {
    const targeted = await this.choose(request);
    const { minions, missing } = targeted;
    if (minions.length === 0) return { ...targeted, jid: null, unreached: [] };
    const sent = await this.parts.dispatcher.dispatch(specFor(principal, request), minions, {
      withinMs: request.deliverWithinMs ?? request.timeoutMs,
      awaitOffline: request.deliverWithinMs !== undefined,
      missing,
      inSameTransaction,
    });
    return { ...targeted, ...sent };
  }
}

export function specFor(
  { user, via }: Principal,
  { calls, target, targetType, secrets, returnTo, metadata }: Publication,
): JobSpec {
  return { calls, target, targetType, user, via, secrets, returnTo, metadata };
}

export interface JobParts extends EventParts {
  readonly keyring: Keyring;
  readonly renderPool: RenderPool;
  readonly dispatcher: Dispatcher;
  readonly publisher: Publisher;
}
