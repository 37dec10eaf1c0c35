import type { Dict } from '@brine/common/values/value.ts';
import type { MasterParts } from '../parts.ts';
import type { Database } from '../store/schema.ts';

export interface Listener {
  wants(tag: string): boolean;
  receive(tag: string, data: Dict): void;
}

/** What happens on the master, under Salt's tags. */
export class EventBus {
  readonly #listeners = new Set<Listener>();

  constructor(private readonly parts: Pick<MasterParts, 'config' | 'store' | 'cluster' | 'log'>) {}

  /** Within a write: emits an event if and when the write is committed. `jid` is the job that it is about. */
  async record(_db: Database, tag: string, build: () => Dict, _jid?: string): Promise<void> {
    this.parts.store.afterCommit(() => this.emit(tag, build));
  }

  /** Gives the function that ends the subscription. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  isWanted(tag: string): boolean {
    return [...this.#listeners].some((listener) => listener.wants(tag));
  }

  /** `build` runs only if someone wants the event. */
  emit(tag: string, build: () => Dict): void {
    let data: Dict | undefined;
    for (const listener of this.#listeners) {
      if (!listener.wants(tag)) continue;
      data ??= build().set('_stamp', new Date().toISOString().replace('Z', '000'));
      listener.receive(tag, data);
    }
  }
}
