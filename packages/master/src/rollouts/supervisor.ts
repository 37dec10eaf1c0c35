import { Reconciler } from '../cluster/reconciler.ts';
import type { JobParts } from '../jobs/publisher.ts';
import type { Driver } from './driver.ts';
import { deleteRollout, firstEnded, openRollouts, Overtaken, type Rollout } from './queries.ts';
import { Watchers } from './watch.ts';

/** How often open rollouts are checked for time-outs and ended waits. */
const TICK_MS = 100;
const LONGEST_SLEEP_MS = 3_600_000;

/**
 * On the oldest master, keeps a driver on each open rollout and deletes those that have expired.
 * Should two masters both believe that they are the oldest, the log lets only one take each step.
 */
export class Supervisor {
  readonly watchers: Watchers;
  readonly #reconciler: Reconciler;
  readonly #drivers = new Map<string, Driver>();
  #timer: NodeJS.Timeout | undefined;
  /** Since when this master has been driving with the store in reach. */
  #since: number | undefined;

  constructor(private readonly parts: JobParts) {
    this.watchers = new Watchers(parts);
    this.#reconciler = new Reconciler(parts, 'rollouts', () =>
      this.#reconcile().catch((error) => {
        this.#stopDriving();
        throw error;
      }),
    );
  }

  /** Has every master act on what was added to the store. */
  changed(): void {
    this.#reconciler.wakeAll();
    this.watchers.announce();
  }

  async stop(): Promise<void> {
    await this.#reconciler.stop();
    this.#stopDriving();
  }

  #stopDriving(): void {
    clearTimeout(this.#timer);
    this.#since = undefined;
    for (const id of this.#drivers.keys()) this.#dropDriver(id);
  }

  #dropDriver(id: string): void {
    this.#drivers.get(id)?.close();
    this.#drivers.delete(id);
  }

  async #reconcile(): Promise<void> {
    const { store, cluster } = this.parts;
    clearTimeout(this.#timer);
    const [oldest] = await cluster.living(store.db);
    if (oldest !== cluster.id) return this.#stopDriving();
    const since = (this.#since ??= Date.now());
    const open = await openRollouts(store.db);
    const ids = new Set(open.map(({ id }) => id));
    for (const id of this.#drivers.keys()) if (!ids.has(id)) this.#dropDriver(id);
    const steps = await Promise.allSettled(open.map((rollout) => this.#drive(rollout, since)));
    for (const step of steps) if (step.status === 'rejected') throw step.reason;
    const sleepMs = Math.min(await this.#expire(), open.length > 0 ? TICK_MS : LONGEST_SLEEP_MS);
    this.#timer = setTimeout(() => this.#reconciler.wake(), sleepMs);
  }

  async #drive({ id, entries }: Rollout, since: number): Promise<void> {
    let driver = this.#drivers.get(id);
    if (driver?.progress.length !== entries) {
      this.#dropDriver(id);
      const { Driver } = await import('./driver.ts');
      const { Progress } = await import('./progress.ts');
      const progress = await Progress.read(this.parts.store.db, id);
      if (progress.ended) return;
      driver = new Driver(this.parts, progress, since, () => this.#reconciler.wake());
      this.#drivers.set(id, driver);
    }
    try {
      if (await driver.step()) this.watchers.announce();
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      this.#dropDriver(id);
    }
  }

  /** Deletes a rollout that has been over for long enough. Gives the time until the next is. */
  async #expire(): Promise<number> {
    const { store, config } = this.parts;
    const first = config.keep_jobs_seconds > 0 ? await firstEnded(store.db) : undefined;
    if (!first) return Infinity;
    const leftMs = first.ended + config.keep_jobs_seconds * 1000 - Date.now();
    if (leftMs <= 0) await store.write((db) => deleteRollout(db, first.id));
    return Math.max(0, leftMs);
  }
}
