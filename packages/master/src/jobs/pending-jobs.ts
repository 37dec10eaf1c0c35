import type { StartNotice } from '@brine/common/protocol/events.ts';
import { Reconciler } from '../cluster/reconciler.ts';
import type { EventParts } from '../events/bus.ts';
import type { MinionLink } from '../minions/link.ts';
import { advance, findJob, markSent, openDeliveries, pendingDeliveries } from '../store/jobs.ts';
import type { Delivery, DeliveryKey, Job, OpenDelivery } from '../store/jobs.ts';
import { noteBoot } from '../store/reboots.ts';
import type { Database } from '../store/schema.ts';
import { recordMinionStart } from './job-events.ts';
import type { Observers } from './observers.ts';

/** One at a time, as several large jobs at once would pass the minion's memory quota. */
async function sendInTurn(link: MinionLink, jobs: readonly Job[]): Promise<void> {
  for (const job of jobs) await link.sendJob(job);
}

/** Brings one open delivery into line with what a minion's journal holds. True if the job is to be sent. */
async function reconcile(
  db: Database,
  open: OpenDelivery,
  { journal, mayResend }: MinionLink,
  held: boolean,
): Promise<boolean> {
  const move = (status: Delivery['status']): Promise<boolean> =>
    advance(db, open, open.status, { status });
  if (open.status === 'running') {
    if (!held) await move('interrupted');
  } else if (open.status === 'sent' && held) await move('running');
  else if (open.status === 'queued' || (mayResend && open.journal === journal)) {
    if (Date.now() < open.deadline)
      return advance(db, open, open.status, { status: 'sent', journal });
    await move('undelivered');
  }
  return false;
}

/** Sends minions the jobs that wait in the store: from before they connected, or from another master. */
export class PendingJobs {
  readonly #reconciler: Reconciler;
  #inDoubt = false;

  constructor(
    private readonly parts: EventParts,
    private readonly observers: Observers,
  ) {
    this.#reconciler = new Reconciler(parts, 'jobs', () => this.#sendPending());
  }

  /** Tells the other masters that jobs are queued. */
  announce(): void {
    this.parts.cluster.tell('jobs');
  }

  /** After a commit of unknown outcome, a job may be marked as sent that never was. */
  sendAgain(): void {
    this.#inDoubt = true;
    this.#reconciler.wake();
  }

  stop(): Promise<void> {
    return this.#reconciler.stop();
  }

  /** Starts sending a daemon its jobs. `held` are the jids in its journal. */
  async attach(
    link: MinionLink,
    held: ReadonlySet<string>,
    start?: StartNotice,
    boot?: string,
  ): Promise<void> {
    const { store, events, log } = this.parts;
    if (link.ready) return;
    // Set in the same tick as the write is queued, so each job is sent here or by `dispatch`.
    link.ready = true;
    const offering = store.write(async (db) => {
      const open = await openDeliveries(db, link.id);
      const due: Job[] = [];
      for (const job of open) {
        if (await reconcile(db, job, link, held.has(job.jid))) due.push(job);
      }
      if (boot) await noteBoot(db, link.id, boot);
      if (start) await recordMinionStart(db, events, link.id, start);
      return { open, due };
    });
    const { open, due } = await offering.catch((error) => {
      link.ready = false;
      throw error;
    });
    void sendInTurn(link, due);
    this.observers.changed(open);
    log.info(`${link.id} is connected`);
  }

  async #sendPending(): Promise<void> {
    const { store, cluster } = this.parts;
    const again = this.#inDoubt;
    this.#inDoubt = false;
    try {
      const owed = await pendingDeliveries(
        store.db,
        cluster.id,
        again ? ['queued', 'sent'] : ['queued'],
      );
      if (owed.length === 0) return;
      for (const [link, jobs] of await store.write((db) => this.#take(db, owed)))
        void sendInTurn(link, jobs);
    } catch (error) {
      this.#inDoubt = true;
      throw error;
    }
  }

  /** Marks the pending jobs of this master's minions as sent, and returns them by link. */
  async #take(db: Database, owed: readonly DeliveryKey[]): Promise<Map<MinionLink, Job[]>> {
    const links = new Map(owed.map(({ minion }) => [minion, this.parts.presence.ready(minion)]));
    const rows = owed.flatMap(({ jid, minion }) => {
      const link = links.get(minion);
      return link ? [{ jid, minion, journal: link.journal, resend: Number(link.mayResend) }] : [];
    });
    const taken = await markSent(db, rows);
    const jobs = new Map<string, Job | undefined>();
    const due = new Map<MinionLink, Job[]>();
    for (const { jid, minion } of taken.sort((a, b) => a.jid.localeCompare(b.jid))) {
      if (!jobs.has(jid)) jobs.set(jid, await findJob(db, jid));
      const [link, job] = [links.get(minion), jobs.get(jid)];
      if (link && job && !due.get(link)?.push(job)) due.set(link, [job]);
    }
    return due;
  }
}
