import { setTimeout as wait } from 'node:timers/promises';
import { batches } from '@brine/common/async/batches.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { JobNews } from '../control/service.ts';
import { StoreLost } from '../store/backend.ts';
import { findJob, readReturns, statusesOf } from '../store/jobs.ts';
import type { DeliveryStatus } from '../store/schema.ts';
import { standingOf } from './describe.ts';
import type { JobParts } from './publisher.ts';

const POLL_MS = 500;
/** A poll of the store costs more for more minions, so a large job is polled less often. */
const POLL_MS_PER_MINION = 0.2;
/** A return up to this size is passed on from memory, in one message with others. */
const MAX_KEPT_BYTES = 1024;
const NEWS_AT_ONCE = 256;
/** Progress is dropped for a caller that is this many bytes behind. */
const MAX_PROGRESS_BACKLOG = 4096;
/** After a database outage, how long minions get to repeat what was not stored. */
const CATCH_UP_MS = 3000;

/** One caller's wait for one job. */
class Watch {
  /** With the return itself, if that is small enough to keep. */
  readonly #changed = new Map<string, Return | undefined>();
  readonly #lastSeen = new Map<string, number>();
  /** How long a minion that has the job may be disconnected, or the store away, before the wait ends. */
  readonly #timeoutMs: number;
  #waiting = new Set<string>();
  #deadline = 0;
  #began = performance.now();
  #pollAt = 0;
  #wake = (): void => {};

  constructor(
    private readonly parts: JobParts,
    private readonly jid: string,
    private readonly caller: Caller,
  ) {
    this.#timeoutMs = parts.config.gather_job_timeout * 1000;
  }

  changed(minion: string, returned?: Return): void {
    const isSmall = returned && returned.value.length <= MAX_KEPT_BYTES;
    this.#changed.set(minion, isSmall ? returned : undefined);
    this.#wake();
  }

  progress(id: string, text: string): void {
    if (this.#waiting.has(id) && this.caller.backlog < MAX_PROGRESS_BACKLOG)
      void this.caller.send([{ kind: 'progress', id, text }]);
  }

  async run(): Promise<void> {
    await this.#retryWhileStoreIsDown(() => this.#begin());
    while (this.#waiting.size > 0 && !this.caller.signal.aborted) {
      await this.#retryWhileStoreIsDown(() => this.#reconcile());
      if (this.#waiting.size === 0 || this.#changed.size > 0) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, this.#pollAt - performance.now());
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
  }

  async #retryWhileStoreIsDown(step: () => Promise<void>): Promise<void> {
    for (const giveUpAt = performance.now() + this.#timeoutMs; ;) {
      try {
        return await step();
      } catch (error) {
        if (!(error instanceof StoreLost)) throw error;
        if (performance.now() > giveUpAt) {
          const advice = `To see its returns, run:\n\nbrine-run jobs.lookup_jid ${this.jid}`;
          throw new StoreLost(`${error.message}\nJob ${this.jid} goes on. ${advice}`);
        }
        await wait(POLL_MS);
        this.#lastSeen.clear();
        this.#began = performance.now();
        this.#pollAt = this.#began + CATCH_UP_MS;
      }
    }
  }

  async #begin(): Promise<void> {
    const { db } = this.parts.store;
    const job = await findJob(db, this.jid);
    if (!job) throw new BrineError(`there is no job ${this.jid}`);
    this.#deadline = job.deadline;
    this.#waiting = new Set((await statusesOf(db, this.jid)).keys());
  }

  async #reconcile(): Promise<void> {
    const [kept, unread]: [JobNews[], string[]] = [[], []];
    this.#changed.forEach((returned, id) => {
      if (!this.#waiting.has(id)) return;
      if (returned) kept.push({ kind: 'return', id, ...returned });
      else unread.push(id);
    });
    this.#changed.clear();
    await this.#settle(kept);
    await this.#tellReturns(unread);
    const returnsOnly = !unread.some((id) => this.#waiting.has(id));
    if (!returnsOnly) this.#pollAt = Math.min(this.#pollAt, performance.now() + POLL_MS / 10);
    if (performance.now() < this.#pollAt) return;
    await this.#poll();
    this.#pollAt = performance.now() + Math.max(POLL_MS, this.#waiting.size * POLL_MS_PER_MINION);
  }

  /** Sends the caller the outcomes of the minions that it still waits for. */
  async #settle(outcomes: readonly JobNews[]): Promise<void> {
    const news = outcomes.filter(({ id }) => this.#waiting.delete(id));
    for (const batch of batches(news, NEWS_AT_ONCE)) await this.caller.send(batch);
  }

  async #tellReturns(ids: readonly string[]): Promise<void> {
    const small: JobNews[] = [];
    for await (const [id, returned] of readReturns(this.parts.store.db, this.jid, ids)) {
      const news = { kind: 'return', id, ...returned } as const;
      if (returned.value.length <= MAX_KEPT_BYTES) small.push(news);
      else await this.#settle([news]);
    }
    await this.#settle(small);
  }

  async #poll(): Promise<void> {
    const { store, cluster, presence } = this.parts;
    const now = performance.now();
    const away = [...this.#waiting].filter((id) => !presence.ready(id));
    const elsewhere = await cluster.elsewhere(store.db, away);
    const lost = away.filter((id) => !elsewhere.has(id));
    const moving = await cluster.expected(store.db, lost);

    const mayStillAnswer = (minion: string, status: DeliveryStatus): boolean => {
      if (presence.ready(minion) || elsewhere.has(minion)) this.#lastSeen.set(minion, now);
      const recentlyThere = now - (this.#lastSeen.get(minion) ?? this.#began) < this.#timeoutMs;
      if (status === 'running') return recentlyThere;
      if (status !== 'queued' && status !== 'sent') return false;
      // A minion that is reconnecting may yet acknowledge the job.
      const arriving = presence.isArriving(minion) || moving.has(minion);
      return Date.now() < this.#deadline || (status === 'sent' && arriving && recentlyThere);
    };
    const over = [...(await statusesOf(store.db, this.jid))]
      .filter(([minion, status]) => this.#waiting.has(minion) && !mayStillAnswer(minion, status))
      .sort(([a], [b]) => compareText(a, b));
    await this.#tellReturns(over.map(([minion]) => minion));
    const job = { deadline: this.#deadline };
    await this.#settle(
      over.map(([id, status]) => ({ kind: 'absent', id, standing: standingOf(status, job) })),
    );
  }
}

/** Tells `caller` the outcome of a job on each of its minions, as soon as there is one. */
export async function watchJob(parts: JobParts, jid: string, caller: Caller): Promise<void> {
  const watch = new Watch(parts, jid, caller);
  await watch.run().finally(parts.dispatcher.observers.add(jid, watch));
}
