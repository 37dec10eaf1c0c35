import { setTimeout as wait } from 'node:timers/promises';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { JobNews } from '../control/service.ts';
import type { MasterParts } from '../parts.ts';
import { StoreLost } from '../store/backend.ts';
import { findJob, readReturns, statusesOf } from '../store/jobs.ts';
import type { DeliveryStatus } from '../store/schema.ts';
import { standingOf } from './describe.ts';

const SURVEY_MS = 500;
/** A survey costs in step with the fleet, so a long job of a large one has them less often. */
const SURVEY_MS_PER_MINION = 0.2;
/** Progress is dropped for a caller that is this many bytes behind. */
const MAX_PROGRESS_BACKLOG = 4096;
/** After the database was away, how long minions have to say again what it missed. */
const CATCH_UP_MS = 3000;

/** One caller's wait for one job. */
class Watch {
  readonly #changed = new Set<string>();
  readonly #lastSeen = new Map<string, number>();
  /** How long a minion that has the job may be disconnected, or the store away, before the wait ends. */
  readonly #patienceMs: number;
  #waiting = new Set<string>();
  #deadline = 0;
  #began = performance.now();
  #surveyAt = 0;
  #wake = (): void => {};

  constructor(
    private readonly parts: MasterParts,
    private readonly jid: string,
    private readonly caller: Caller,
  ) {
    this.#patienceMs = parts.config.gather_job_timeout * 1000;
  }

  changed(minion: string): void {
    this.#changed.add(minion);
    this.#wake();
  }

  progress(id: string, text: string): void {
    if (this.#waiting.has(id) && this.caller.backlog < MAX_PROGRESS_BACKLOG)
      void this.#tell({ kind: 'progress', id, text });
  }

  async run(): Promise<void> {
    await this.#throughOutage(() => this.#begin());
    while (this.#waiting.size > 0 && !this.caller.signal.aborted) {
      await this.#throughOutage(() => this.#look());
      if (this.#waiting.size === 0 || this.#changed.size > 0) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, this.#surveyAt - performance.now());
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
  }

  async #throughOutage(step: () => Promise<void>): Promise<void> {
    for (const giveUpAt = performance.now() + this.#patienceMs; ;) {
      try {
        return await step();
      } catch (error) {
        if (!(error instanceof StoreLost)) throw error;
        if (performance.now() > giveUpAt) {
          const advice = `To see its returns, run:\n\nbrine-run jobs.lookup_jid ${this.jid}`;
          throw new StoreLost(`${error.message}\nJob ${this.jid} goes on. ${advice}`);
        }
        await wait(SURVEY_MS);
        this.#lastSeen.clear();
        this.#began = performance.now();
        this.#surveyAt = this.#began + CATCH_UP_MS;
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

  async #look(): Promise<void> {
    const changed = [...this.#changed].filter((id) => this.#waiting.has(id));
    this.#changed.clear();
    await this.#tellReturns(changed);
    const returnsOnly = !changed.some((id) => this.#waiting.has(id));
    if (!returnsOnly) this.#surveyAt = Math.min(this.#surveyAt, performance.now() + SURVEY_MS / 10);
    if (performance.now() < this.#surveyAt) return;
    await this.#survey();
    this.#surveyAt =
      performance.now() + Math.max(SURVEY_MS, this.#waiting.size * SURVEY_MS_PER_MINION);
  }

  #tell(news: JobNews): Promise<void> {
    return this.caller.send(news);
  }

  async #tellReturns(ids: readonly string[]): Promise<void> {
    for await (const [id, returned] of readReturns(this.parts.store.db, this.jid, ids)) {
      if (this.#waiting.delete(id)) await this.#tell({ kind: 'return', id, ...returned });
    }
  }

  async #survey(): Promise<void> {
    const { store, cluster, presence } = this.parts;
    const now = performance.now();
    const away = [...this.#waiting].filter((id) => !presence.ready(id));
    const elsewhere = await cluster.elsewhere(store.db, away);
    const lost = away.filter((id) => !elsewhere.has(id));
    const moving = await cluster.expected(store.db, lost);

    const mayStillAnswer = (minion: string, status: DeliveryStatus): boolean => {
      if (presence.ready(minion) || elsewhere.has(minion)) this.#lastSeen.set(minion, now);
      const recentlyThere = now - (this.#lastSeen.get(minion) ?? this.#began) < this.#patienceMs;
      if (status === 'running') return recentlyThere;
      if (status !== 'queued' && status !== 'sent') return false;
      // Word of a job that was sent may be on its way back with a minion that is reconnecting.
      const arriving = presence.isArriving(minion) || moving.has(minion);
      return Date.now() < this.#deadline || (status === 'sent' && arriving && recentlyThere);
    };
    const over = [...(await statusesOf(store.db, this.jid))]
      .filter(([minion, status]) => this.#waiting.has(minion) && !mayStillAnswer(minion, status))
      .sort(([a], [b]) => compareText(a, b));
    await this.#tellReturns(over.map(([minion]) => minion));
    for (const [id, status] of over) {
      const standing = standingOf(status, { deadline: this.#deadline });
      if (this.#waiting.delete(id)) await this.#tell({ kind: 'absent', id, standing });
    }
  }
}

/** Tells `caller` the outcome of a job on each of its minions, as soon as there is one. */
export async function watchJob(parts: MasterParts, jid: string, caller: Caller): Promise<void> {
  const watch = new Watch(parts, jid, caller);
  await watch.run().finally(parts.dispatcher.observe(jid, watch));
}
