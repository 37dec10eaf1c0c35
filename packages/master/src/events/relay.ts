import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { Duty } from '../cluster/reconciler.ts';
import { eventNews, type EventNews } from '../control/events.ts';
import type { MasterParts } from '../parts.ts';
import { addListener, addRelayed, allListeners, nextRelayed } from './relay-queries.ts';
import { removeListener, removeRelayed, type ListenerRow, type Relayed } from './relay-queries.ts';
import { MAX_BACKLOG_BYTES, tellOfEvents, type Tell } from './stream.ts';

const BATCHES_AT_ONCE = 4;
const batch = z.array(eventNews);

type Batch = Pick<Relayed, 'n' | 'news'>;

/** A listener on this master. */
interface Near {
  id: string;
  readonly tagmatch: string;
  readonly tell: Tell;
  listening: boolean;
  /** The last batch that it has had from each master. */
  readonly heard: Map<string, number>;
  /** The masters that it has been hearing, and that have not been found dead. */
  readonly senders: Set<string>;
}

/** What this master has for a listener on another. */
class Outbox {
  #news: EventNews[] = [{ kind: 'listening' }];
  #bytes = 0;
  #n = 0;
  /** It keeps its number and content until it is known to be stored. */
  #unstored: Batch | undefined;

  add(news: EventNews): void {
    if (this.#bytes > MAX_BACKLOG_BYTES) return;
    this.#bytes += news.kind === 'event' ? news.tag.length + news.data.length : 0;
    this.#news.push(this.#bytes > MAX_BACKLOG_BYTES ? { kind: 'behind' } : news);
  }

  async flush(store: (due: Batch) => Promise<void>): Promise<void> {
    if (this.#unstored) await store(this.#unstored);
    this.#unstored = undefined;
    if (this.#news.length === 0) return;
    this.#unstored = { n: (this.#n += 1), news: encode(this.#news) };
    [this.#news, this.#bytes] = [[], 0];
    await store(this.#unstored);
    this.#unstored = undefined;
  }
}

/**
 * Carries events between masters, through the store. A listener is a row there, and the other
 * masters store for it the events that it wants. So no event is stored while nobody listens.
 */
export class Relay {
  readonly #near = new Set<Near>();
  readonly #far = new Map<string, { outbox: Outbox; stop: () => void }>();
  readonly #duty: Duty;

  constructor(private readonly parts: MasterParts) {
    this.#duty = new Duty(parts, 'listeners', () => this.#look());
  }

  /** Tells of the other masters' events, and of when all of them know. Gives the function that stops it. */
  add(tagmatch: string, tell: Tell): () => void {
    const id = randomUUID();
    const near: Near = {
      id,
      tagmatch,
      tell,
      listening: false,
      heard: new Map(),
      senders: new Set(),
    };
    this.#near.add(near);
    this.#duty.wake();
    return () => {
      this.#near.delete(near);
      this.#duty.wake();
    };
  }

  async stop(): Promise<void> {
    await this.#duty.stop();
    for (const { stop } of this.#far.values()) stop();
  }

  async #look(): Promise<void> {
    const { store, cluster } = this.parts;
    const rows = await allListeners(store.db);
    if (rows.length + this.#near.size + this.#far.size === 0) return;
    const living = await cluster.living(store.db);
    const others = living.filter((id) => id !== cluster.id);
    const nearIds = new Set(Array.from(this.#near, ({ id }) => id));
    const far = rows.filter(({ master }) => others.includes(master));
    for (const row of rows) if (!far.includes(row) && !nearIds.has(row.id)) await this.#remove(row);
    await this.#serve(far);
    for (const near of this.#near) {
      if (rows.some(({ id }) => id === near.id)) await this.#collect(near, others);
      else await this.#register(near);
    }
  }

  async #remove({ id }: ListenerRow): Promise<void> {
    await this.parts.store.write((db) => removeListener(db, id));
    this.#duty.wakeAll();
  }

  async #register(near: Near): Promise<void> {
    const { store, cluster } = this.parts;
    if (near.listening)
      near.tell({ kind: 'gap', reason: 'this master was cut off from the others' });
    near.id = randomUUID();
    near.heard.clear();
    const row = { id: near.id, master: cluster.id, tagmatch: near.tagmatch };
    await store.write((db) => addListener(db, row));
    this.#duty.wakeAll();
  }

  async #collect(near: Near, others: readonly string[]): Promise<void> {
    const { store } = this.parts;
    const rows = await nextRelayed(store.db, near.id, BATCHES_AT_ONCE);
    for (const { sender, n, news } of rows) {
      if (n <= (near.heard.get(sender) ?? 0)) continue;
      near.heard.set(sender, n);
      near.senders.add(sender);
      for (const item of conform(batch, decode(news, Infinity)))
        if (item.kind !== 'listening') near.tell(item);
    }
    if (rows.length > 0) await store.write((db) => removeRelayed(db, rows));
    if (rows.length === BATCHES_AT_ONCE) this.#duty.wake();
    for (const sender of near.senders) {
      if (!others.includes(sender) && near.senders.delete(sender))
        near.tell({ kind: 'gap', reason: 'another master has stopped' });
    }
    if (!near.listening && others.every((id) => near.heard.has(id))) {
      near.listening = true;
      near.tell({ kind: 'listening' });
    }
  }

  async #serve(listeners: readonly ListenerRow[]): Promise<void> {
    for (const [id, { stop }] of this.#far) {
      if (!listeners.some((listener) => listener.id === id) && this.#far.delete(id)) stop();
    }
    for (const { id, tagmatch } of listeners) {
      const outbox = this.#far.get(id)?.outbox ?? this.#open(id, tagmatch);
      await outbox.flush((due) => this.#store(id, due));
    }
  }

  #open(id: string, tagmatch: string): Outbox {
    const outbox = new Outbox();
    const stop = tellOfEvents(this.parts.events, tagmatch, (news) => {
      outbox.add(news);
      this.#duty.wake();
    });
    this.#far.set(id, { outbox, stop });
    return outbox;
  }

  async #store(listener: string, due: Batch): Promise<void> {
    const { store, cluster } = this.parts;
    await store.write((db) => addRelayed(db, { listener, sender: cluster.id, ...due }));
    cluster.tell('listeners');
  }
}
