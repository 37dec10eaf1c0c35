import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as wait } from 'node:timers/promises';
import { Kysely } from 'kysely';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { measurements } from '../measurements.ts';
import { StoreLost, type Backend } from './backend.ts';
import { CommitThrottle } from './commit-throttle.ts';
import { encryptWith } from './encryption.ts';
import { migrate } from './migrations/index.ts';
import type { Database, Tables } from './schema.ts';

/** Bounds how long one commit keeps the master from its sockets. */
const MAX_GROUP = 1000;

interface Write<Item = unknown, Result = unknown> {
  /** Gives a result for each item, in their order. */
  work(this: void, transaction: Database, items: Item[]): Promise<Result[]>;
  readonly item: Item;
  resolve(result: Result): void;
  fail(error: unknown): void;
}

type Place = Pick<MasterConfig, 'data_dir' | 'database_url' | 'pki_dir'>;

export const sqliteFile = ({ data_dir }: Place): string => join(data_dir, 'store.sqlite');

async function backendAt(place: Place): Promise<Backend> {
  mkdirSync(place.data_dir, { recursive: true, mode: 0o700 });
  return place.database_url
    ? (await import('./postgres.ts')).postgresBackend(place.database_url)
    : (await import('./sqlite.ts')).sqliteBackend(sqliteFile(place));
}

/** Keys, minion data and jobs. Writes are made one after another, even by several masters. */
export class Store {
  readonly #waiting: Write[] = [];
  #confirmations: (() => void)[] = [];
  #flushing: Promise<void> | undefined;
  readonly #throttle = new CommitThrottle();

  private constructor(
    readonly db: Database,
    readonly label: string,
  ) {}

  static async open(place: Place): Promise<Store> {
    const { dialect, label } = await backendAt(place);
    const db = new Kysely<Tables>({ dialect });
    encryptWith(db, place.pki_dir);
    await migrate(db, label).catch(async (error) => {
      await db.destroy();
      throw error;
    });
    return new Store(db, label);
  }

  /**
   * Resolves once `work` is on disk. Writes run in the order asked, and those that wait together
   * share a commit. If that fails each is tried alone, so `work` must touch only the database.
   */
  write<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    return this.batched<null, T>(async (transaction) => [await work(transaction)])(null);
  }

  /** A write of one item. Those that wait together go to one call of `work`, in the place of the first. */
  batched<Item, Result>(work: Write<Item, Result>['work']): (item: Item) => Promise<Result> {
    return (item) =>
      new Promise((resolve, fail) => {
        const write: Write<Item, Result> = { work, item, resolve, fail };
        this.#waiting.push(write);
        this.#flushing ??= this.#flush();
      });
  }

  /** Within a write: runs `then`, which must not fail, if and when that write is committed. */
  afterCommit(then: () => void): void {
    this.#confirmations.push(then);
  }

  async #flush(): Promise<void> {
    do {
      await nextTurn();
      const restMs =
        this.#waiting.length < MAX_GROUP ? this.#throttle.restUntil - performance.now() : 0;
      if (restMs > 0) await wait(restMs);
      const [group, began] = [this.#waiting.splice(0, MAX_GROUP), performance.now()];
      await this.#commit(group);
      this.#throttle.committed(group.length, began, performance.now());
    } while (this.#waiting.length > 0);
    this.#flushing = undefined;
  }

  async #run(transaction: Database, group: readonly Write[]): Promise<void> {
    const byWork = new Map<Write['work'], Write[]>();
    for (const write of group) {
      if (!byWork.get(write.work)?.push(write)) byWork.set(write.work, [write]);
    }
    for (const [work, writes] of byWork) {
      const results = await work(
        transaction,
        writes.map(({ item }) => item),
      );
      this.afterCommit(() => writes.forEach((write, i) => write.resolve(results[i])));
    }
  }

  async #commit(group: readonly Write[]): Promise<void> {
    this.#confirmations = [];
    const began = performance.now();
    let locked = true;
    try {
      await this.db.transaction().execute((transaction) => {
        locked = false;
        return this.#run(transaction, group);
      });
    } catch (error) {
      measurements.emit('commit', performance.now() - began, false);
      // One return that is too large for the disk must not take the others with it.
      const failsAll = locked || group.length === 1 || error instanceof StoreLost;
      for (const write of group) {
        if (failsAll) write.fail(error);
        else await this.#commit([write]);
      }
      return;
    }
    measurements.emit('commit', performance.now() - began, true);
    for (const confirm of this.#confirmations.splice(0)) confirm();
  }

  async close(): Promise<void> {
    await this.#flushing;
    await this.db.destroy();
  }
}
