import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { Reconciler } from '../cluster/reconciler.ts';
import { eventNews, type EventNews } from '../control/events.ts';
import { decrypted } from '../store/encryption.ts';
import type { EventParts } from './bus.ts';
import { addListener, addRelayed, allListeners, nextRelayed } from './relay-queries.ts';
import { removeListener, removeRelayed, type ListenerRow, type Relayed } from './relay-queries.ts';
import { MAX_BACKLOG_BYTES, subscribeToNews, type SendNews } from './stream.ts';

const BATCHES_AT_ONCE = 4;
const batch = z.array(eventNews);

type Batch = Pick<Relayed, 'n' | 'news'>;

/** A listener on this master. */
interface LocalListener {
  id: string;
  readonly tagmatch: string;
  readonly tell: SendNews;
  listening: boolean;
  /** The last batch that it has had from each master. */
  readonly heard: Map<string, number>;
  /** The masters that it has been hearing, and that have not been found dead. */
  readonly senders: Set<string>;
}

/** The events that this master has yet to pass to a listener on another master. */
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
  readonly #local = new Set<LocalListener>();
  readonly #remote = new Map<string, { outbox: Outbox; stop: () => void }>();
  readonly #reconciler: Reconciler;

  constructor(private readonly parts: EventParts) {
    this.#reconciler = new Reconciler(parts, 'listeners', () => this.#reconcile());
  }

  /** Subscribes to the other masters' events. Sends `listening` once they all know of it. */
  add(tagmatch: string, tell: SendNews): () => void {
    const id = randomUUID();
    const local: LocalListener = {
      id,
      tagmatch,
      tell,
      listening: false,
      heard: new Map(),
      senders: new Set(),
    };
    this.#local.add(local);
    this.#reconciler.wake();
    return () => {
      this.#local.delete(local);
      this.#reconciler.wake();
    };
  }

  async stop(): Promise<void> {
    await this.#reconciler.stop();
    for (const { stop } of this.#remote.values()) stop();
  }

  async #reconcile(): Promise<void> {
    const { store, cluster } = this.parts;
    const rows = await allListeners(store.db);
    if (rows.length + this.#local.size + this.#remote.size === 0) return;
    const living = await cluster.living(store.db);
    const others = living.filter((id) => id !== cluster.id);
    const localIds = new Set(Array.from(this.#local, ({ id }) => id));
    const remote = rows.filter(({ master }) => others.includes(master));
    for (const row of rows)
      if (!remote.includes(row) && !localIds.has(row.id)) await this.#remove(row);
    await this.#serve(remote);
    for (const local of this.#local) {
      if (rows.some(({ id }) => id === local.id)) await this.#collect(local, others);
      else await this.#register(local);
    }
  }

  async #remove({ id }: ListenerRow): Promise<void> {
    await this.parts.store.write((db) => removeListener(db, id));
    this.#reconciler.wakeAll();
  }

  async #register(local: LocalListener): Promise<void> {
    const { store, cluster } = this.parts;
    if (local.listening)
      local.tell({ kind: 'gap', reason: 'this master was cut off from the others' });
    local.id = randomUUID();
    local.heard.clear();
    const row = { id: local.id, master: cluster.id, tagmatch: local.tagmatch };
    await store.write((db) => addListener(db, row));
    this.#reconciler.wakeAll();
  }

  async #collect(local: LocalListener, others: readonly string[]): Promise<void> {
    const { store } = this.parts;
    const rows = await nextRelayed(store.db, local.id, BATCHES_AT_ONCE);
    for (const { sender, n, news } of rows) {
      if (n <= (local.heard.get(sender) ?? 0)) continue;
      local.heard.set(sender, n);
      local.senders.add(sender);
      const plain = await decrypted(store.db, news);
      if (!plain) local.tell({ kind: 'gap', reason: 'another master has another master.key' });
      for (const item of plain ? conform(batch, decode(plain, Infinity)) : [])
        if (item.kind !== 'listening') local.tell(item);
    }
    if (rows.length > 0) await store.write((db) => removeRelayed(db, rows));
    if (rows.length === BATCHES_AT_ONCE) this.#reconciler.wake();
    for (const sender of local.senders) {
      if (!others.includes(sender) && local.senders.delete(sender))
        local.tell({ kind: 'gap', reason: 'another master has stopped' });
    }
    if (!local.listening && others.every((id) => local.heard.has(id))) {
      local.listening = true;
      local.tell({ kind: 'listening' });
    }
  }

  async #serve(listeners: readonly ListenerRow[]): Promise<void> {
    for (const [id, { stop }] of this.#remote) {
      if (!listeners.some((listener) => listener.id === id) && this.#remote.delete(id)) stop();
    }
    for (const { id, tagmatch } of listeners) {
      const outbox = this.#remote.get(id)?.outbox ?? this.#open(id, tagmatch);
      await outbox.flush((due) => this.#store(id, due));
    }
  }

  #open(id: string, tagmatch: string): Outbox {
    const outbox = new Outbox();
    const stop = subscribeToNews(this.parts.events, tagmatch, (news) => {
      outbox.add(news);
      this.#reconciler.wake();
    });
    this.#remote.set(id, { outbox, stop });
    return outbox;
  }

  async #store(listener: string, due: Batch): Promise<void> {
    const { store, cluster } = this.parts;
    await store.write((db) => addRelayed(db, { listener, sender: cluster.id, ...due }));
    cluster.tell('listeners');
  }
}
