import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Cluster } from './cluster.ts';

/** How soon a lost notice, a dead master or a failed look is made up for. */
const POLL_MS = 1000;

/**
 * Work that the store's tables call for. `look` reads them and acts: at once, whenever any master
 * says that they have changed, and on a shared store every second besides. Looks never overlap.
 */
export class Duty {
  readonly #stopListening: () => void;
  #timer: NodeJS.Timeout | undefined;
  #looking: Promise<void> | undefined;
  #due = false;
  #stopped = false;
  #lastFault = '';

  constructor(
    private readonly parts: { readonly cluster: Cluster; readonly log: Log },
    private readonly topic: string,
    private readonly look: () => Promise<void>,
  ) {
    this.#stopListening = parts.cluster.listen(topic, () => this.wake());
    this.#timer = setTimeout(() => this.wake(), 0);
  }

  /** Has this master look. */
  wake(): void {
    this.#due = true;
    if (!this.#stopped) this.#looking ??= this.#lookWhileDue();
  }

  /** Has every master look. */
  wakeAll(): void {
    this.parts.cluster.tell(this.topic);
    this.wake();
  }

  async #lookWhileDue(): Promise<void> {
    clearTimeout(this.#timer);
    while (this.#due && !this.#stopped) {
      this.#due = false;
      const fault = await this.look().then(() => '', messageOf);
      if (fault && fault !== this.#lastFault) this.parts.log.error(`${this.topic}: ${fault}`);
      this.#lastFault = fault;
    }
    this.#looking = undefined;
    if (!this.#stopped && (this.parts.cluster.shared || this.#lastFault))
      this.#timer = setTimeout(() => this.wake(), POLL_MS);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#stopListening();
    clearTimeout(this.#timer);
    await this.#looking;
  }
}
