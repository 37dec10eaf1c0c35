import { messageOf } from '@brine/common/errors/error.ts';
import type { Via } from '@brine/common/protocol/job.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { ClusterParts } from '../cluster/cluster.ts';
import type { Database } from '../store/schema.ts';

export interface Listener {
  wants(tag: string): boolean;
  receive(tag: string, data: Dict): void;
}

/** What caused an event: a job or run (`jid`), or a call that a minion made itself (`call`). */
export interface EventCause {
  readonly jid?: string;
  readonly call?: string;
  /** For an event that a program on this host sent: what started that program. */
  readonly via?: Via;
}

/** Stores the events that it wants, in the commit that causes them, so that a crash loses none. */
export interface DurableConsumer {
  wants(tag: string): boolean;
  keep(db: Database, tag: string, data: Dict, origin: EventCause): Promise<void>;
}

const stamped = (data: Dict): Dict =>
  data.set('_stamp', new Date().toISOString().replace('Z', '000'));

/** This master's events, with Salt's tags. An event's `build` runs only if someone wants it. */
export class EventBus {
  readonly consumers: DurableConsumer[] = [];
  readonly #listeners = new Set<Listener>();

  constructor(private readonly parts: Pick<ClusterParts, 'store' | 'log'>) {}

  /** Gives the function that ends the subscription. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  isWanted(tag: string): boolean {
    for (const listener of this.#listeners) if (listener.wants(tag)) return true;
    return this.consumers.some((consumer) => consumer.wants(tag));
  }

  /** Within a write: the event happens if and when the write is committed. */
  async record(
    db: Database,
    tag: string,
    build: () => Dict,
    jid?: string,
    call?: string,
  ): Promise<void> {
    if (!this.isWanted(tag)) return;
    const data = stamped(build());
    for (const consumer of this.consumers)
      if (consumer.wants(tag)) await consumer.keep(db, tag, data, { jid, call });
    this.parts.store.afterCommit(() => this.#deliver(tag, data));
  }

  /** Resolves once every durable consumer has stored the event. */
  async fire(tag: string, build: () => Dict, origin: EventCause = {}): Promise<void> {
    if (!this.isWanted(tag)) return;
    const data = stamped(build());
    this.#deliver(tag, data);
    const { store } = this.parts;
    const consumers = this.consumers.filter((consumer) => consumer.wants(tag));
    await Promise.all(consumers.map((one) => store.write((db) => one.keep(db, tag, data, origin))));
  }

  /** Like `fire`, for a caller that cannot wait. */
  emit(tag: string, build: () => Dict): void {
    this.fire(tag, build).catch((error) =>
      this.parts.log.error(
        `the event ${tag} cannot be stored, so no reaction or returner gets it: ${messageOf(error)}`,
      ),
    );
  }

  #deliver(tag: string, data: Dict): void {
    for (const listener of this.#listeners) if (listener.wants(tag)) listener.receive(tag, data);
  }
}

export interface EventParts extends ClusterParts {
  readonly events: EventBus;
}
