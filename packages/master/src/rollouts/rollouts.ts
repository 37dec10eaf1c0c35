import type { Principal } from '../access/principal.ts';
import type { RolloutRequest, StartedRollout } from '../control/rollouts.ts';
import type { JobParts } from '../jobs/publisher.ts';
import { Supervisor } from './supervisor.ts';
import { Watchers } from './watch.ts';

/** A master's part in rollouts: it starts them, drives them, and streams their logs. */
export class Rollouts {
  readonly watchers: Watchers;
  readonly #supervisor: Supervisor;

  constructor(private readonly parts: JobParts) {
    this.watchers = new Watchers(parts);
    this.#supervisor = new Supervisor(parts, () => this.watchers.announce());
  }

  async start(
    principal: Principal,
    request: RolloutRequest,
    hungUp: AbortSignal,
  ): Promise<StartedRollout> {
    const { beginRollout } = await import('./begin.ts');
    // A commit that reports failure may still have stored it.
    return beginRollout(this.parts, principal, request, hungUp).finally(() => this.changed());
  }

  /** Has every master act on what was added to the store. */
  changed(): void {
    this.#supervisor.reconciler.wakeAll();
    this.watchers.announce();
  }

  stop(): Promise<void> {
    return this.#supervisor.stop();
  }
}
