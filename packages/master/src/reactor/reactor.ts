import { setTimeout as wait } from 'node:timers/promises';
import { Limiter } from '@brine/common/async/limiter.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { Reconciler } from '../cluster/reconciler.ts';
import { StoreLost } from '../store/backend.ts';
import type { ReactionStage } from '../store/schema.ts';
import { FaultReporter } from './fault-reporter.ts';
import type { ReactorParts } from './parts.ts';
import { adoptOrphans, findReaction, forgetCauses, hasOrphans } from './queries.ts';
import { nextReactions, type ReactionRow } from './queries.ts';
import { ReactionQueue } from './queue.ts';
import { Steps } from './steps.ts';

/** Kept low, as these renders share the workers with minions' pillar. */
const RENDERS_AT_ONCE = 16;
const JOBS_AT_ONCE = 64;
/** For a fault that may pass, such as a busy disk. A database that is away is waited for. */
const MAX_TRIES = 5;
const RETRY_MS = 1000;
const ADOPT_MS = 500;
const TIDY_MS = 3600_000;
const KEEP_CAUSES_MS = 24 * 3600_000;

interface Lane {
  readonly stage: ReactionStage;
  readonly width: number;
  /** The ids of the rows that are being handled. */
  readonly busy: Set<string>;
  handle(row: ReactionRow): Promise<void>;
}

/** Works through the rows that this master queued, and those that a dead master left. */
export class Reactor {
  readonly #reporter: FaultReporter;
  readonly #steps: Steps;
  readonly #reconciler: Reconciler;
  readonly #lanes: readonly Lane[];
  readonly #limiter = new Limiter();
  readonly #failures = new Map<string, number>();
  #adoptedAt = -Infinity;
  #tidiedAt = -Infinity;

  constructor(private readonly parts: ReactorParts) {
    this.#reporter = new FaultReporter(parts);
    const steps = (this.#steps = new Steps(parts, this.#reporter));
    const lane = (stage: ReactionStage, width: number, handle: Lane['handle']): Lane => ({
      stage,
      width,
      handle,
      busy: new Set(),
    });
    const width = parts.config.reactor_worker_threads;
    this.#lanes = [
      lane('event', RENDERS_AT_ONCE, (row) => steps.render(row)),
      lane('job', JOBS_AT_ONCE, (row) => steps.publish(row)),
      lane('runner', width, (row) => steps.launch(row)),
      lane('started', width + 1, (row) => steps.follow(row)),
    ];
    parts.events.consumers.push(
      new ReactionQueue(parts, this.#reporter, () => this.#reconciler.wake()),
    );
    this.#reconciler = new Reconciler(parts, 'reactor', () => this.#reconcile());
  }

  /** Queued rows stay for the next master. Runners that have started go on by themselves. */
  stop(): Promise<void> {
    this.#steps.stopped = true;
    return this.#reconciler.stop();
  }

  async #reconcile(): Promise<void> {
    const { store, cluster } = this.parts;
    await this.#adopt();
    await this.#expire();
    for (const lane of this.#lanes) {
      if (lane.busy.size >= lane.width) continue;
      for (const id of await nextReactions(store.db, cluster.id, lane.stage, lane.width)) {
        const inHand = this.#lanes.some(({ busy }) => busy.has(id));
        if (!inHand && lane.busy.size < lane.width) this.#start(lane, id);
      }
    }
  }

  async #adopt(): Promise<void> {
    const { store, cluster } = this.parts;
    if (performance.now() - this.#adoptedAt < (cluster.shared ? ADOPT_MS : Infinity)) return;
    if (await hasOrphans(store.db, await cluster.living(store.db)))
      await store.write(async (db) => adoptOrphans(db, await cluster.living(db), cluster.id));
    this.#adoptedAt = performance.now();
  }

  async #expire(): Promise<void> {
    if (performance.now() - this.#tidiedAt < TIDY_MS) return;
    this.#tidiedAt = performance.now();
    await this.parts.store.write((db) => forgetCauses(db, Date.now() - KEEP_CAUSES_MS));
  }

  #start(lane: Lane, id: string): void {
    const [event = id] = id.split('.');
    lane.busy.add(id);
    // One event's jobs go out in order.
    void this.#limiter.runInOrder(lane.stage === 'job' ? `jobs of ${event}` : id, async () => {
      await this.#handle(lane, id).catch((error) => this.#rest(error));
      lane.busy.delete(id);
      this.#reconciler.wake();
    });
  }

  async #handle(lane: Lane, id: string): Promise<void> {
    const row = await findReaction(this.parts.store.db, id);
    if (row?.stage !== lane.stage || this.#steps.stopped) return;
    try {
      await lane.handle(row);
    } catch (error) {
      const failures = (this.#failures.get(id) ?? 0) + Number(!(error instanceof StoreLost));
      this.#failures.set(id, failures);
      if (failures < MAX_TRIES) throw error;
      await this.#steps.giveUp(row, messageOf(error));
    }
    this.#failures.delete(id);
  }

  /** The row is still there, and is tried again. */
  async #rest(error: unknown): Promise<void> {
    if (this.#steps.stopped) return;
    this.#reporter.delay(messageOf(error));
    await wait(RETRY_MS);
  }
}
