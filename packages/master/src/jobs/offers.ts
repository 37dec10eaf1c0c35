import type { StartNotice } from '@brine/common/protocol/events.ts';
import { Reconciler } from '../cluster/reconciler.ts';
import { advance, findJob, markSent, openDeliveries, pendingDeliveries } from '../store/jobs.ts';
import type { Delivery, DeliveryKey, Job, OpenDelivery } from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';
import type { Session } from '../transports/brine/session.ts';
import type { DispatchParts } from './dispatcher.ts';
import { recordMinionStart } from './job-events.ts';
import type { Observers } from './observers.ts';

/**
 * Resolves to false when the job certainly did not arrive. One whose deadline passed while it was
 * being marked as sent still goes, so that the minion says that it is late.
 */
export function sendJob(session: Session, { jid, spec, deadline }: Job): Promise<boolean> {
  return session.send({
    type: 'job',
    jid,
    spec,
    startBy: session.clockAfter(deadline - Date.now()),
  });
}

/** Sent all at once, large jobs would be more than a minion may have waiting. */
async function sendInTurn(session: Session, jobs: readonly Job[]): Promise<void> {
  for (const job of jobs) await sendJob(session, job);
}

/** Squares one open delivery with what a minion's journal holds. True if the job is to be sent. */
async function reconcile(
  db: Database,
  open: OpenDelivery,
  { journal }: Session,
  held: boolean,
): Promise<boolean> {
  const move = (status: Delivery['status']): Promise<boolean> =>
    advance(db, open, open.status, { status });
  if (open.status === 'running') {
    if (!held) await move('interrupted');
  } else if (open.status === 'sent' && held) await move('running');
  else if (open.status === 'queued' || open.journal === journal) {
    if (Date.now() < open.deadline)
      return advance(db, open, open.status, { status: 'sent', journal });
    await move('undelivered');
  }
  return false;
}

/** Sends minions the jobs that wait in the store: from before they connected, or from another master. */
export class Offers {
  readonly #reconciler: Reconciler;
  #inDoubt = false;

  constructor(
    private readonly parts: DispatchParts,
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
  async welcome(session: Session, held: ReadonlySet<string>, start?: StartNotice): Promise<void> {
    const { store, events, log } = this.parts;
    if (session.ready) return;
    // In one step with queueing the write, so that each job is seen either here or by `dispatch`.
    session.ready = true;
    const offering = store.write(async (db) => {
      const open = await openDeliveries(db, session.id);
      const due: Job[] = [];
      for (const job of open) {
        if (await reconcile(db, job, session, held.has(job.jid))) due.push(job);
      }
      if (start) await recordMinionStart(db, events, session.id, start);
      return { open, due };
    });
    const { open, due } = await offering.catch((error) => {
      session.ready = false;
      throw error;
    });
    void sendInTurn(session, due);
    this.observers.changed(open);
    log.info(`${session.id} is connected`);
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
      for (const [session, jobs] of await store.write((db) => this.#take(db, owed)))
        void sendInTurn(session, jobs);
    } catch (error) {
      this.#inDoubt = true;
      throw error;
    }
  }

  /** Marks as sent what is still owed to a minion that is here. A minion ignores a job that it has had. */
  async #take(db: Database, owed: readonly DeliveryKey[]): Promise<Map<Session, Job[]>> {
    const sessions = new Map(owed.map(({ minion }) => [minion, this.parts.presence.ready(minion)]));
    const rows = owed.flatMap(({ jid, minion }) => {
      const journal = sessions.get(minion)?.journal;
      return journal ? [{ jid, minion, journal }] : [];
    });
    const taken = await markSent(db, rows);
    const jobs = new Map<string, Job | undefined>();
    const due = new Map<Session, Job[]>();
    for (const { jid, minion } of taken.sort((a, b) => a.jid.localeCompare(b.jid))) {
      if (!jobs.has(jid)) jobs.set(jid, await findJob(db, jid));
      const [session, job] = [sessions.get(minion), jobs.get(jid)];
      if (session && job && !due.get(session)?.push(job)) due.set(session, [job]);
    }
    return due;
  }
}
