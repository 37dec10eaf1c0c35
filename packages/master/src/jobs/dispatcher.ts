import { setTimeout as wait } from 'node:timers/promises';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { functionAndArguments, type JobSpec, type Return } from '@brine/common/protocol/job.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import { dict } from '@brine/common/values/value.ts';
import type { EventBus } from '../events/bus.ts';
import type { Presence } from '../sessions/presence.ts';
import type { Session } from '../sessions/session.ts';
import { advance, findJob, insertJob, openDeliveries, storeReturn } from '../store/jobs.ts';
import type { Delivery, Job, OpenDelivery } from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { specOf, valueOf } from './describe.ts';

/** A closed connection shows at once. A minion that is slow to read is not waited for. */
const FIRST_SENDS_MS = 100;

export interface Terms {
  readonly withinMs: number;
  /** Whether the job waits for minions that are not connected now. */
  readonly awaitOffline: boolean;
  /** Listed ids that have no accepted key. */
  readonly missing: string[];
  /** Runs in the commit that stores the job. If it throws, there is no job. */
  alongside?(this: void, db: Database, jid: string): Promise<void>;
}

export interface Dispatched {
  readonly jid: string;
  /** Minions that are known never to get the job. */
  readonly unreached: string[];
}

/** Hears of one job. The store says what has changed. */
export interface JobObserver {
  changed(minion: string): void;
  progress(minion: string, text: string): void;
}

/** Gets jobs to minions, and their returns into the store. Each step is on disk before the next. */
export class Dispatcher {
  readonly #observers = new Map<string, Set<JobObserver>>();

  constructor(
    private readonly store: Store,
    private readonly presence: Presence,
    private readonly events: EventBus,
    private readonly log: Log,
  ) {}

  /** Gives the function that stops observing. */
  observe(jid: string, observer: JobObserver): () => void {
    const observers = this.#observers.get(jid) ?? new Set();
    this.#observers.set(jid, observers.add(observer));
    return () => {
      if (observers.delete(observer) && observers.size === 0) this.#observers.delete(jid);
    };
  }

  #changed(jid: string, minion: string): void {
    for (const observer of this.#observers.get(jid) ?? []) observer.changed(minion);
  }

  async dispatch(spec: JobSpec, minions: string[], terms: Terms): Promise<Dispatched> {
    const created = Date.now();
    const job = { jid: newJid(), spec: encode(spec), created, deadline: created + terms.withinMs };
    if (job.spec.length > MAX_PAYLOAD_BYTES) {
      throw new BrineError(`the job's arguments are over the limit of ${MAX_PAYLOAD_BYTES} bytes`);
    }
    const unsent = (minion: string): Delivery => {
      const waits = terms.awaitOffline || this.presence.isArriving(minion);
      return { minion, status: waits ? 'queued' : 'undelivered', journal: null };
    };
    const sessions = minions.map((minion) => this.presence.ready(minion));
    const deliveries = minions.map((minion, i): Delivery => {
      const journal = sessions[i]?.journal;
      return journal === undefined ? unsent(minion) : { minion, status: 'sent', journal };
    });
    await this.store.write(async (db) => {
      await terms.alongside?.(db, job.jid);
      await insertJob(db, job, deliveries);
    });
    this.#announce(job.jid, spec, minions, terms.missing);

    const final = ({ status }: Delivery): boolean => status === 'undelivered';
    const unreached = deliveries.filter(final).map(({ minion }) => minion);
    // A minion that has become ready since was offered the job by `welcome`.
    const sends = sessions.map(async (session) => {
      if (!session || (await this.#send(session, job)) || this.presence.ready(session.id)) return;
      const delivery = unsent(session.id);
      if (final(delivery)) unreached.push(session.id);
      await this.#takeBack(job.jid, delivery);
    });
    await Promise.race([Promise.all(sends), wait(FIRST_SENDS_MS)]);
    return { jid: job.jid, unreached };
  }

  #announce(jid: string, spec: JobSpec, minions: string[], missing: string[]): void {
    const { target: tgt, targetType: tgt_type, user } = spec;
    this.events.emit(jid, () => dict({ minions }));
    this.events.emit(`salt/job/${jid}/new`, () =>
      dict({ jid, tgt, tgt_type, ...functionAndArguments(spec), user, minions, missing }),
    );
  }

  async #send(session: Session, { jid, spec, deadline }: Job): Promise<boolean> {
    const left = deadline - Date.now();
    return left > 0 && session.send({ type: 'job', jid, spec, startBy: session.clockAfter(left) });
  }

  /** Sent all at once, large jobs would be more than a minion may have waiting. */
  async #sendInTurn(session: Session, jobs: readonly Job[]): Promise<void> {
    for (const job of jobs) await this.#send(session, job);
  }

  /** Undoes a first send that never left. */
  async #takeBack(jid: string, { minion, status }: Delivery): Promise<void> {
    await this.store
      .write((db) => advance(db, { jid, minion }, 'sent', { status, journal: null }))
      .catch((error) => this.log.error(`job ${jid} for ${minion}: ${messageOf(error)}`));
    this.#changed(jid, minion);
  }

  /** Squares one open delivery with what a minion's journal holds. True if the job is to be sent. */
  async #reconcile(
    db: Database,
    open: OpenDelivery,
    session: Session,
    held: boolean,
  ): Promise<boolean> {
    const inTime = Date.now() < open.deadline;
    const move = (status: Delivery['status']): Promise<boolean> =>
      advance(db, open, open.status, { status });
    if (open.status === 'queued') {
      if (inTime) return advance(db, open, 'queued', { status: 'sent', journal: session.journal });
      await move('undelivered');
    } else if (open.status === 'running') {
      if (!held) await move('interrupted');
    } else if (held) await move('running');
    else if (open.journal === session.journal) {
      if (inTime) return true;
      await move('undelivered');
    }
    return false;
  }

  /** Starts sending a daemon its jobs. `held` are the jids in its journal. */
  async welcome(session: Session, held: ReadonlySet<string>): Promise<void> {
    if (session.ready) return;
    // In one step with queueing the write, so that each job is seen either here or by `dispatch`.
    session.ready = true;
    const offering = this.store.write(async (db) => {
      const open = await openDeliveries(db, session.id);
      const due: Job[] = [];
      for (const job of open) {
        if (await this.#reconcile(db, job, session, held.has(job.jid))) due.push(job);
      }
      return { open, due };
    });
    const { open, due } = await offering.catch((error) => {
      session.ready = false;
      throw error;
    });
    void this.#sendInTurn(session, due);
    for (const { jid } of open) this.#changed(jid, session.id);
    this.log.info(`${session.id} is connected`);
    const { id } = session;
    for (const tag of [`salt/minion/${id}/start`, 'minion_start']) {
      this.events.emit(tag, () =>
        dict({ id, data: `Minion ${id} started at ${new Date().toUTCString()}` }),
      );
    }
  }

  async started({ id: minion }: Session, jid: string): Promise<void> {
    await this.store.write((db) => advance(db, { jid, minion }, 'sent', { status: 'running' }));
  }

  async late({ id: minion }: Session, jid: string): Promise<void> {
    await this.store.write((db) => advance(db, { jid, minion }, 'sent', { status: 'undelivered' }));
    this.#changed(jid, minion);
  }

  progress({ id }: Session, jid: string, text: string): void {
    for (const observer of this.#observers.get(jid) ?? []) observer.progress(id, text);
  }

  async returned({ id }: Session, jid: string, returned: Return): Promise<void> {
    const stored = await this.store
      .write((db) => storeReturn(db, jid, id, returned))
      .catch((error) => {
        this.log.error(`cannot store the return of ${id} for job ${jid}: ${messageOf(error)}`);
        throw error;
      });
    if (!stored) return this.log.debug(`${id} returned job ${jid} again, or was never sent it`);
    this.#changed(jid, id);
    const tag = `salt/job/${jid}/ret/${id}`;
    const job = this.events.isWanted(tag) ? await findJob(this.store.db, jid) : undefined;
    if (!job) return;
    const { fun, arg: fun_args } = functionAndArguments(specOf(job));
    const { retcode, success, value } = returned;
    this.events.emit(tag, () =>
      dict({ id, jid, fun, fun_args, return: valueOf(value).value, retcode, success }),
    );
  }
}
