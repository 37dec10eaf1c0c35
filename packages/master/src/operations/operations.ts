import { MASK } from '@brine/common/log/secret-set.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import { passGate, type Action } from '../access/gate.ts';
import type { Principal } from '../access/principal.ts';
import type { RolloutRequest, StartedRollout } from '../control/rollouts.ts';
import type { Publication, Published } from '../control/service.ts';
import type { Relay } from '../events/relay.ts';
import { streamEvents } from '../events/stream.ts';
import type { DispatchOptions } from '../jobs/dispatcher.ts';
import type { JobParts } from '../jobs/publisher.ts';
import { watchJob } from '../jobs/watch.ts';
import type { Supervisor } from '../rollouts/supervisor.ts';

export interface OperationParts extends JobParts {
  readonly rollouts: Supervisor;
  /** Present when there may be other masters. */
  readonly relay: Relay | undefined;
}

/** A term on pillar: its first key, and then the rest of it. */
const PILLAR_TERM = /\b([IJ][^\w\s@]?@\w*).*?(?=\s(?:and|or|not|\))(?:\s|$)|$)/gs;

/** A pillar value in a target may be a secret, so only its key is given. */
export function describePublication({ calls, target, targetType }: Publication): string {
  const typed = [target].flat().join(targetType === 'compound' ? ' ' : ',');
  const hidden = targetType.startsWith('pillar') ? /^(\w*).*/s : PILLAR_TERM;
  const shown = typed.replace(hidden, `$1:${MASK}`);
  return `${calls.map(({ fun }) => fun).join()} on ${shown}${targetType === 'glob' ? '' : ` (${targetType})`}`;
}

/**
 * What a running master does for a principal, whichever way the request came in. Runners and changes
 * to keys pass the same gate in `brine-run` and `brine-key`, so that they work with the master down.
 */
export class Operations {
  constructor(private readonly parts: OperationParts) {}

  #pass(principal: Principal, operation: Action['operation'], subject: string): Promise<void> {
    const effect = operation === 'watch' || operation === 'listen' ? 'reads' : 'changes';
    return passGate(this.parts, principal, { operation, effect, subjects: [subject] });
  }

  async publish(
    principal: Principal,
    request: Publication,
    inSameTransaction?: DispatchOptions['inSameTransaction'],
  ): Promise<Published> {
    const began = performance.now();
    await this.#pass(principal, 'publish', describePublication(request));
    // The wait for a stalled store counts towards the deadline, or the job could start long after it.
    const left = (ms: number): number => ms - (performance.now() - began);
    const { timeoutMs, deliverWithinMs: within } = request;
    const terms = { timeoutMs: left(timeoutMs), deliverWithinMs: within && left(within) };
    return this.parts.publisher.publish(principal, { ...request, ...terms }, inSameTransaction);
  }

  async startRollout(
    principal: Principal,
    request: RolloutRequest,
    hungUp: AbortSignal,
  ): Promise<StartedRollout> {
    await this.#pass(principal, 'rollout', describePublication(request));
    const { beginRollout } = await import('../rollouts/begin.ts');
    const { parts } = this;
    // A commit that reports failure may still have stored it.
    return beginRollout(parts, principal, request, hungUp).finally(() => parts.rollouts.changed());
  }

  async watchJob(principal: Principal, jid: string, caller: Caller): Promise<void> {
    await this.#pass(principal, 'watch', jid);
    await watchJob(this.parts, jid, caller);
  }

  async watchRollout(
    principal: Principal,
    id: string,
    from: number,
    caller: Caller,
  ): Promise<void> {
    await this.#pass(principal, 'watch', id);
    await this.parts.rollouts.watchers.watch(id, from, caller);
  }

  async listen(principal: Principal, tagmatch: string, caller: Caller): Promise<void> {
    await this.#pass(principal, 'listen', tagmatch);
    await streamEvents(this.parts.events, this.parts.relay, tagmatch, caller);
  }
}
