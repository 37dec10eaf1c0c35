import type { Caller } from '@brine/common/protocol/local-socket.ts';
import { passGate, type Action, type Effect } from '../access/gate.ts';
import type { Principal } from '../access/principal.ts';
import type { RolloutRequest, StartedRollout } from '../control/rollouts.ts';
import type { Publication, Published } from '../control/service.ts';
import type { Relay } from '../events/relay.ts';
import { streamEvents } from '../events/stream.ts';
import type { DispatchOptions } from '../jobs/dispatcher.ts';
import type { JobParts } from '../jobs/publisher.ts';
import { watchJob } from '../jobs/watch.ts';
import { Rollouts } from '../rollouts/rollouts.ts';

export interface OperationParts extends JobParts {
  readonly rollouts: Rollouts;
  /** Present when there may be other masters. */
  readonly relay: Relay | undefined;
}

const describe = ({ calls, target }: Publication): string =>
  `${calls.map(({ fun }) => fun).join()} on ${String(target)}`;

/**
 * What a running master does for a principal, whichever way the request came in. Runners and changes
 * to keys pass the same gate in `brine-run` and `brine-key`, so that they work with the master down.
 */
export class Operations {
  constructor(private readonly parts: OperationParts) {}

  #pass(
    principal: Principal,
    operation: Action['operation'],
    effect: Effect,
    subject: string,
  ): Promise<void> {
    return passGate(this.parts, principal, { operation, effect, subjects: [subject] });
  }

  async publish(
    principal: Principal,
    request: Publication,
    inSameTransaction?: DispatchOptions['inSameTransaction'],
  ): Promise<Published> {
    const began = performance.now();
    await this.#pass(principal, 'publish', 'changes', describe(request));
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
    await this.#pass(principal, 'rollout', 'changes', describe(request));
    return this.parts.rollouts.start(principal, request, hungUp);
  }

  async watchJob(principal: Principal, jid: string, caller: Caller): Promise<void> {
    await this.#pass(principal, 'watch', 'reads', jid);
    await watchJob(this.parts, jid, caller);
  }

  async watchRollout(
    principal: Principal,
    id: string,
    from: number,
    caller: Caller,
  ): Promise<void> {
    await this.#pass(principal, 'watch', 'reads', id);
    await this.parts.rollouts.watchers.watch(id, from, caller);
  }

  async listen(principal: Principal, tagmatch: string, caller: Caller): Promise<void> {
    await this.#pass(principal, 'listen', 'reads', tagmatch);
    await streamEvents(this.parts.events, this.parts.relay, tagmatch, caller);
  }
}
