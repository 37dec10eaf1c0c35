import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import { VERSION } from '@brine/common/version.ts';
import type { MinionLink } from '../minions/link.ts';
import type { Presence } from '../minions/presence.ts';
import type { Database } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import type { Cluster } from './cluster.ts';
import { ConnectionTable } from './connection-table.ts';
import { Notifications } from './notifications.ts';
import {
  connectionsElsewhere,
  forgetMasters,
  livingMasters,
  markSeen,
  markStopped,
} from './queries.ts';

const BEAT_MS = 1000;
const TIDY_MS = 10_000;
/** How long jobs wait for a dead master's minions to connect to another master. */
const FORGET_MS = 30_000;
/** A master that has been without the store for this long sends its minions to the others. */
const CUT_OFF_MS = 15_000;

export interface SharedSetup {
  readonly url: string;
  readonly store: Store;
  readonly presence: Presence;
  readonly log: Log;
  /** This master's public key, and then its earlier ones. */
  signingKeys(): readonly [string, ...string[]];
}

/** One master among those that share a PostgreSQL store. */
export class SharedCluster implements Cluster {
  readonly id = randomUUID();
  readonly shared = true;
  readonly #notifications: Notifications;
  readonly #connections: ConnectionTable;
  #timer: NodeJS.Timeout | undefined;
  #beating: Promise<void> | undefined;
  #reachedAt = performance.now();
  /** Since when every heartbeat has reached the store. */
  #steadySince: number | undefined = performance.now();
  #tidiedAt = 0;

  private constructor(private readonly setup: SharedSetup) {
    this.#notifications = new Notifications(setup.url, this.id);
    this.#connections = new ConnectionTable(this.id, setup.store, setup.presence);
  }

  static async join(setup: SharedSetup): Promise<SharedCluster> {
    const cluster = new SharedCluster(setup);
    await setup.store.write(async (db) => {
      await checkKey(db, setup.signingKeys());
      await cluster.#markSeen(db);
    });
    await cluster.#notifications.connect();
    cluster.#timer = setInterval(() => cluster.#tick(), BEAT_MS);
    return cluster;
  }

  tell(topic: string, text?: string): void {
    this.#notifications.tell(topic, text);
  }

  listen(topic: string, hear: (text: string) => void): () => void {
    return this.#notifications.listen(topic, hear);
  }

  /** This master is among them even when its own beat is late. */
  async living(db: Database): Promise<string[]> {
    return [...new Set([...(await livingMasters(db)).map(({ id }) => id), this.id])];
  }

  async elsewhere(db: Database, among?: readonly string[]): Promise<Map<string, string>> {
    const rows = await connectionsElsewhere(db, this.id, among);
    return new Map(rows.filter(({ lives }) => lives).map((row) => [row.minion, row.release]));
  }

  async expected(db: Database, among: readonly string[]): Promise<Set<string>> {
    return new Set((await connectionsElsewhere(db, this.id, among)).map(({ minion }) => minion));
  }

  claim(link: MinionLink): Promise<void> {
    return this.#connections.claim(link);
  }

  #markSeen(db: Database): Promise<void> {
    const [signing_key] = this.setup.signingKeys();
    return markSeen(db, { id: this.id, host: hostname(), release: VERSION, signing_key });
  }

  #tick(): void {
    const { presence, log } = this.setup;
    this.#beating ??= this.#beat()
      .catch((error) => {
        if (this.#steadySince !== undefined) log.error(messageOf(error));
        this.#steadySince = undefined;
      })
      .finally(() => (this.#beating = undefined));
    if (this.#steadySince !== undefined || performance.now() - this.#reachedAt < CUT_OFF_MS) return;
    for (const link of presence.everyReady()) link.dismiss('it cannot reach its store');
  }

  async #beat(): Promise<void> {
    const { store, log } = this.setup;
    // Bypasses the write queue, so that a long queue does not make this master look dead.
    await this.#markSeen(store.db);
    const now = performance.now();
    if (this.#steadySince === undefined) log.info(`${store.label} is back`);
    if (this.#steadySince === undefined || now - this.#reachedAt > TIDY_MS)
      [this.#steadySince, this.#tidiedAt] = [now, 0];
    this.#reachedAt = now;
    if (now - this.#tidiedAt < TIDY_MS) return;
    this.#tidiedAt = now;
    // After the database was away, every master looks dead until its next beat.
    const mayForget = now - this.#steadySince >= TIDY_MS;
    const tidying = store.write(async (db) => {
      await this.#connections.resync(db);
      if (mayForget) await forgetMasters(db, FORGET_MS);
    });
    tidying.catch(() => (this.#tidiedAt = 0));
  }

  /** Its minions stay listed, so that jobs wait while they go to another master. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#beating;
    await markStopped(this.setup.store.db, this.id).catch(() => {});
    await this.#notifications.stop();
  }
}

/** A minion trusts one key, so it could not fail over to a master that has another. */
async function checkKey(db: Database, own: readonly string[]): Promise<void> {
  const other = (await livingMasters(db)).find(({ signing_key }) => !own.includes(signing_key));
  if (!other) return;
  throw new BrineError(
    `the master on ${other.host} shares this store and has another key, ${fingerprint(other.signing_key)}; ` +
      'copy its pki/master.key over this one',
  );
}
