import { setTimeout as wait } from 'node:timers/promises';
import { messageOf } from '@brine/common/errors/error.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import type { JobSpec } from '@brine/common/protocol/job.ts';
import type { EventParts } from '../events/bus.ts';
import { measurements } from '../measurements.ts';
import { StoreLost } from '../store/backend.ts';
import { findJob, insertJob, undoSend, type Delivery, type Job } from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';
import { encodeSpec } from './describe.ts';
import { recordNewJob } from './job-events.ts';
import { Observers } from './observers.ts';
import { PendingJobs } from './pending-jobs.ts';
import { Reports } from './reports.ts';

/** How long `dispatch` waits to learn of closed connections. It does not wait for slow readers. */
const FIRST_SENDS_MS = 100;

export interface DispatchOptions {
  readonly withinMs: number;
  /** Whether the job waits for minions that are not connected now. */
  readonly awaitOffline: boolean;
  /** Listed ids that have no accepted key. */
  readonly missing: string[];
  /** Runs in the commit that stores the job. If it throws, there is no job. */
  inSameTransaction?(
    this: void,
    db: Database,
    jid: string,
    minions: readonly string[],
  ): Promise<void>;
}

export interface Dispatched {
  readonly jid: string;
  /** Minions that are known never to get the job. */
  readonly unreached: string[];
}

/** Gets jobs to minions, and their returns into the store. Each step is on disk before the next. */
export class Dispatcher {
  readonly pending: PendingJobs;
  readonly reports: Reports;
  readonly observers: Observers;

  constructor(private readonly parts: EventParts) {
    this.observers = new Observers(parts.cluster);
    this.pending = new PendingJobs(parts, this.observers);
    this.reports = new Reports(parts, this.observers);
  }

  async dispatch(spec: JobSpec, minions: string[], terms: DispatchOptions): Promise<Dispatched> {
    const { cluster, events, presence } = this.parts;
    const created = Date.now();
    const job = {
      jid: newJid(),
      spec: encodeSpec(spec),
      created,
      deadline: created + terms.withinMs,
    };
    const links = minions.map((minion) => presence.ready(minion));
    const here = minions.map((minion, i): Delivery => {
      const journal = links[i]?.journal;
      return journal ? { minion, status: 'sent', journal } : this.#unsent(minion, terms);
    });
    const deliveries = await this.#store(async (db) => {
      // Another master, or a minion's schedule, may have had the same microsecond.
      while (await findJob(db, job.jid)) job.jid = newJid();
      const elsewhere = await cluster.expected(db, minions);
      const all = here.map((delivery): Delivery => {
        const { minion } = delivery;
        return elsewhere.has(minion) ? { minion, status: 'queued', journal: null } : delivery;
      });
      await terms.inSameTransaction?.(db, job.jid, minions);
      await insertJob(db, job, all);
      await recordNewJob(db, events, { jid: job.jid, spec, minions, missing: terms.missing });
      return all;
    });
    measurements.emit('job');
    if (deliveries.some(({ status }) => status === 'queued')) this.pending.announce();

    const final = ({ status }: Delivery): boolean => status === 'undelivered';
    const unreached = deliveries.filter(final).map(({ minion }) => minion);
    // A minion that became ready during the write gets the job from `attach`.
    const sends = links.map(async (link, i) => {
      if (!link || deliveries[i]?.status !== 'sent') return;
      if ((await link.sendJob(job)) || presence.ready(link.id)) return;
      const delivery = this.#unsent(link.id, terms);
      if ((await this.#undoSend(job, delivery)) && final(delivery)) unreached.push(link.id);
    });
    await Promise.race([Promise.all(sends), wait(FIRST_SENDS_MS)]);
    return { jid: job.jid, unreached };
  }

  #unsent(minion: string, { awaitOffline }: DispatchOptions): Delivery {
    const waits = awaitOffline || this.parts.presence.isArriving(minion);
    return { minion, status: waits ? 'queued' : 'undelivered', journal: null };
  }

  async #store(work: (db: Database) => Promise<Delivery[]>): Promise<Delivery[]> {
    let written = false;
    try {
      return await this.parts.store.write((db) => work(db).finally(() => (written = true)));
    } catch (error) {
      if (!written || !(error instanceof StoreLost)) throw error;
      this.pending.sendAgain();
      const doubt = "The job may have been published; see 'brine-run jobs.list_jobs'.";
      throw new StoreLost(`${error.message}\n${doubt}`);
    }
  }

  /** Marks a job as unsent after its send failed. False if it has been sent again meanwhile. */
  async #undoSend(job: Job, { minion, status }: Delivery): Promise<boolean> {
    const { store, log } = this.parts;
    const undone = await store
      .write((db) => undoSend(db, job, minion, status))
      .catch((error) => log.error(`job ${job.jid} for ${minion}: ${messageOf(error)}`));
    this.observers.changed([{ jid: job.jid, minion }]);
    return undone === true;
  }
}
