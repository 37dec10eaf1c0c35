import { newJid } from '@brine/common/protocol/jid.ts';
import type { Backlog, Entry } from '@brine/common/returners/forwarder.ts';
import type { ClusterParts } from '../cluster/cluster.ts';
import { LOST_KEY } from '../store/encryption.ts';
import type { Database } from '../store/schema.ts';
import { addItem, adoptOrphans, hasOrphans, headings, readItems } from './queries.ts';
import { removeItems, weightOf, type Heading, type Share } from './queries.ts';

/** Added to each row's size, so that the limit in bytes also bounds the rows. */
const ROW_WEIGHT = 1024;
const MAX_BATCH_BYTES = 4 * 2 ** 20;
/** Within both databases' limits on the parameters of a statement. */
const MAX_BATCH_ITEMS = 10_000;
const WEIGH_MS = 5000;

export interface Batching {
  /** The most items in a batch, unless `least` is more. */
  readonly most: number;
  /** How many items a batch waits for. */
  readonly least: number;
  /** How long it waits for them. */
  readonly maxWaitMs: number;
}

/** One destination's backlog in the store. Each master forwards what it added, or has adopted. */
export class StoredBacklog implements Backlog {
  readonly #share: Share;
  /** As last read from the store, with what has come and gone since. */
  #weight = 0;
  #weighedAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: ClusterParts,
    sink: string,
    private readonly batching: Batching,
    private readonly onDue: () => void,
  ) {
    this.#share = { sink, master: parts.cluster.id };
  }

  /** Within a write. `reserveMb` is allowed on top of the limit. */
  async isFull(db: Database, reserveMb: number): Promise<boolean> {
    const limit = (this.parts.config.returner_backlog_mb + reserveMb) * 2 ** 20;
    const isDoubtful = this.#weight >= limit || this.#weighedAt === -Infinity;
    if (isDoubtful && performance.now() - this.#weighedAt > WEIGH_MS) {
      this.#weight = await weightOf(db, this.#share);
      this.#weighedAt = performance.now();
    }
    return this.#weight >= limit;
  }

  /** Within a write. */
  async add(db: Database, item: Uint8Array): Promise<void> {
    const id = `${newJid()}${this.#share.master.slice(0, 8)}`;
    const weight = item.length + ROW_WEIGHT;
    await addItem(db, { ...this.#share, id, weight, created: Date.now(), item });
    this.#weight += weight;
    this.parts.store.afterCommit(this.onDue);
  }

  /** Takes over the items of masters that have stopped, and gives how many there were. */
  async adopt(): Promise<number> {
    const { store, cluster } = this.parts;
    if (!(await hasOrphans(store.db, this.#share.sink, await cluster.living(store.db)))) return 0;
    return store.write(async (db) => {
      this.#weighedAt = -Infinity;
      return adoptOrphans(db, this.#share, await cluster.living(db));
    });
  }

  async #read(rows: readonly Heading[]): Promise<Entry[]> {
    const { store, log } = this.parts;
    const found = await readItems(
      store.db,
      rows.map(({ id }) => id),
    );
    const lost = found.filter(({ item }) => !item);
    if (lost.length === 0) return found.flatMap(({ id, item }) => (item ? { id, item } : []));
    log.error(`${lost.length} of the backlog ${this.#share.sink} is dropped, as ${LOST_KEY}`);
    await this.remove(lost);
    this.onDue();
    return this.#read(rows);
  }

  async oldest(after: string): Promise<Entry[]> {
    const least = Math.min(this.batching.least, MAX_BATCH_ITEMS);
    const range = { after, order: 'asc', limit: Math.max(this.batching.most, least) } as const;
    const rows = await headings(this.parts.store.db, this.#share, range);
    if (!rows[0]) return [];
    let bytes = 0;
    const batch = rows.filter(({ weight }, at) => (bytes += weight) <= MAX_BATCH_BYTES || at === 0);
    const waitMs = rows[0].created + this.batching.maxWaitMs - Date.now();
    // A full backlog takes no more items, so it must not wait for any.
    const isFull = this.#weight >= this.parts.config.returner_backlog_mb * 2 ** 20;
    if (rows.length >= least || waitMs <= 0 || isFull) return this.#read(batch);
    clearTimeout(this.#timer);
    if (waitMs < Infinity) this.#timer = setTimeout(this.onDue, waitMs).unref();
    return [];
  }

  async newest(): Promise<Entry | undefined> {
    const range = { after: '', order: 'desc', limit: 1 } as const;
    return (await this.#read(await headings(this.parts.store.db, this.#share, range)))[0];
  }

  async remove(entries: readonly Pick<Entry, 'id'>[]): Promise<void> {
    const ids = entries.map(({ id }) => id);
    const removed = await this.parts.store.write((db) => removeItems(db, ids));
    this.#weight = Math.max(0, this.#weight - removed);
  }

  exclusively(work: () => Promise<void>): Promise<void> {
    return work();
  }
}
