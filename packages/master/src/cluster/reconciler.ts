import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Cluster } from './cluster.ts';

/** The poll that makes up for a lost notification, a dead master or a failed pass. */
const POLL_MS = 1000;

/**
 * Runs `reconcile`, which reads some of the store's tables and acts on them: at once, whenever any
 * master says that they have changed, and every second on a shared store. Passes never overlap.
 */
export class Reconciler {
  readonly #stopListening: () => void;
  #timer: NodeJS.Timeout | undefined;
  #running: Promise<void> | undefined;
  #due = false;
  #stopped = false;
  #lastFault = '';

  constructor(
    private readonly parts: { readonly cluster: Cluster; readonly log: Log },
    private readonly topic: string,
    private readonly reconcile: () => Promise<void>,
  ) {
    this.#stopListening = parts.cluster.listen(topic, () => this.wake());
    this.#timer = setTimeout(() => this.wake(), 0);
  }

  /** Starts a pass on this master. */
  wake(): void {
    this.#due = true;
    if (!this.#stopped) this.#running ??= this.#reconcileWhileDue();
  }

  /** Starts a pass on every master. */
  wakeAll(): void {
    this.parts.cluster.tell(this.topic);
    this.wake();
  }

  async #reconcileWhileDue(): Promise<void> {
    clearTimeout(this.#timer);
    while (this.#due && !this.#stopped) {
      this.#due = false;
      const fault = await this.reconcile().then(() => '', messageOf);
      if (fault && fault !== this.#lastFault) this.parts.log.error(`${this.topic}: ${fault}`);
      this.#lastFault = fault;
    }
    this.#running = undefined;
    if (!this.#stopped && (this.parts.cluster.shared || this.#lastFault))
      this.#timer = setTimeout(() => this.wake(), POLL_MS);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#stopListening();
    clearTimeout(this.#timer);
    await this.#running;
  }
}
