import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Kysely } from 'kysely';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { migrate } from './migrations.ts';
import type { Database, Tables } from './schema.ts';
import { sqliteDialect } from './sqlite.ts';

/** Bounds how long one commit keeps the master from its sockets. */
const MAX_GROUP = 1000;

interface Write {
  /** Does the work, and gives what to do once it is committed. */
  run(transaction: Database): Promise<() => void>;
  fail(error: unknown): void;
}

/** Keys, minion data and jobs. */
export class Store {
  readonly #waiting: Write[] = [];
  #confirmations: (() => void)[] = [];
  #flushing: Promise<void> | undefined;

  private constructor(readonly db: Database) {}

  static async open({ data_dir }: MasterConfig): Promise<Store> {
    mkdirSync(data_dir, { recursive: true, mode: 0o700 });
    const path = join(data_dir, 'store.sqlite');
    const db = new Kysely<Tables>({ dialect: sqliteDialect(path) });
    await migrate(db, `the store ${path}`);
    return new Store(db);
  }

  /**
   * Resolves once `work` is on disk. Writes run in the order asked, and those that wait together
   * share a commit. If that fails each is tried alone, so `work` must touch only the database.
   */
  write<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    return new Promise((resolve, fail) => {
      this.#waiting.push({
        run: (transaction) => work(transaction).then((result) => () => resolve(result)),
        fail,
      });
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
      await this.#commit(this.#waiting.splice(0, MAX_GROUP));
    } while (this.#waiting.length > 0);
    this.#flushing = undefined;
  }

  async #commit(group: readonly Write[]): Promise<void> {
    const confirmations: (() => void)[] = (this.#confirmations = []);
    let locked = true;
    try {
      await this.db.transaction().execute(async (transaction) => {
        locked = false;
        for (const write of group) confirmations.push(await write.run(transaction));
      });
      for (const confirm of confirmations) confirm();
    } catch (error) {
      // One return that is too large for the disk must not take the others with it.
      for (const write of group) {
        if (locked || group.length === 1) write.fail(error);
        else await this.#commit([write]);
      }
    }
  }

  async close(): Promise<void> {
    await this.#flushing;
    await this.db.destroy();
  }
}

/** `items` in runs of at most `size`, since a statement takes only so many parameters. */
export function* batches<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
