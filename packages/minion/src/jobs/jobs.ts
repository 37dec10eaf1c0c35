import { randomUUID } from 'node:crypto';
import { constants } from 'node:os';
import { setTimeout as wait } from 'node:timers/promises';
import { Limiter } from '@brine/common/async/limiter.ts';
import { ChildDied } from '@brine/common/child/child.ts';
import { configToSend } from '@brine/common/child/messages.ts';
import { BrineError, messageOf, stackOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { keepSecrets, keptSecrets } from '@brine/common/log/secrets.ts';
import { noteActivity } from '@brine/common/process/activity.ts';
import { identify, livePid, signalTree } from '@brine/common/process/process-tree.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import {
  functionAndArguments,
  jobSpec,
  type JobSpec,
  type Return,
} from '@brine/common/protocol/job.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import type { ScheduledCall } from '@brine/common/protocol/schedule.ts';
import { str } from '@brine/common/values/repr.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { failure, runJob } from '../context/run-job.ts';
import type { OwnGrains } from '../define/grains.ts';
import { builtInFunctions } from '../functions/built-in.ts';
import type { Journal } from '../journal/journal.ts';
import { isOwn, jidOf, ownTicket, specOfRun, type OwnRun } from '../journal/own-run.ts';
import { asReturn, interruption, keep } from '../journal/returns.ts';
import type { JobMessage } from '../link/connection.ts';
import type { MasterLink } from '../link/master-link.ts';
import { steadyClock } from '../link/steady-clock.ts';
import { LazyReturners, standingReturners } from './lazy-returners.ts';
import type { Minion } from './minion.ts';
import { Outbox } from './outbox.ts';
import { jobWorkers, type Workers } from './workers.ts';

/** A job that ends sooner than this is acknowledged by its return alone. */
const ACKNOWLEDGE_MS = 50;
const ORPHAN_POLL_MS = 100;
/** Beside `process_count_max`, for the jobs that see and end others. */
const URGENT_WORKERS = 2;
/** Only a master that was restored from a backup sends a job whose return it has stored. */
const RUN_BEFORE = 'The minion has already run this job, and the master has since lost its return';

export interface JobsSetup {
  readonly id: string;
  readonly minion: Minion;
  readonly grains: OwnGrains;
  readonly link: MasterLink;
  readonly journal: Journal;
  readonly log: Log;
  /** For a job's context. `own` says that the minion started the job itself. */
  commandLimits(own: boolean): Dict | undefined;
}

/** A `light` job runs in the daemon itself, and the others each in a worker. */
type Lane = 'light' | 'urgent' | 'ordinary';

/** A job is light if it neither touches the host nor holds up others. */
async function laneOf({ calls }: JobSpec, minion: Minion): Promise<Lane> {
  const definitions = await Promise.all(calls.map(({ fun }) => builtInFunctions.get(fun)));
  const isPure = definitions.every((one) => one?.effect === 'pure' && !one.heavy);
  if (isPure && !calls.some(({ fun }) => minion.mayExtend(fun))) return 'light';
  return definitions.every((one) => one?.urgent) ? 'urgent' : 'ordinary';
}

interface Running {
  /** Stops it, unless a worker has it. */
  readonly stop: AbortController;
  readonly own: OwnRun | undefined;
  /** The journal has these too, unless its disk is full. */
  spec?: JobSpec;
  worker?: string;
  queued?: boolean;
}

/** A daemon's jobs: each is run at most once, and has a return whatever becomes of it. */
export class Jobs {
  readonly returners: LazyReturners;
  /** By ticket. */
  readonly #running = new Map<string, Running>();
  readonly #outbox: Outbox;
  readonly #workers: Workers;
  readonly #limiters: Readonly<Record<Exclude<Lane, 'light'>, Limiter>>;

  constructor(private readonly setup: JobsSetup) {
    this.#outbox = new Outbox(setup.link, setup.journal, setup.log);
    this.returners = new LazyReturners({ ...setup, program: 'salt-minion' });
    this.#workers = jobWorkers(setup.log);
    const { process_count_max: most } = setup.minion.loaded.config;
    const ordinary = new Limiter(most > 0 ? most : Infinity);
    this.#limiters = { ordinary, urgent: new Limiter(URGENT_WORKERS) };
    noteActivity(() =>
      Array.from(this.#running, ([ticket, { spec, queued }]) => {
        const functions = spec?.calls.map(({ fun }) => fun).join() ?? 'of an earlier daemon';
        return `job ${jidOf(ticket)}: ${functions}${queued ? ', waiting for a worker' : ''}`;
      }),
    );
  }

  /** The master's jobs that will yet be returned. */
  held(): string[] {
    const running = [...this.#running.keys()].filter((ticket) => !isOwn(ticket));
    return [...running, ...this.#outbox.jids()];
  }

  /** How many runs of a scheduled job are under way, with those that an earlier daemon started. */
  countRunning(schedule: string): number {
    return [...this.#running.values()].filter(({ own }) => own?.call.schedule === schedule).length;
  }

  /** Takes over what an earlier daemon left. */
  resume(): void {
    const { id, journal, log } = this.setup;
    void this.returners.resume();
    for (const ticket of journal.unfinished()) {
      const own = isOwn(ticket) ? journal.ownRun(ticket) : undefined;
      if (isOwn(ticket) && !own) {
        log.warn(
          `the scheduled run ${jidOf(ticket)} is damaged in the journal, and is not reported`,
        );
        journal.finish(ticket);
        continue;
      }
      const job = journal.isQueued(ticket) && (own ? specOfRun(own, id) : journal.spec(ticket));
      void this.#track(ticket, own, (running) =>
        job
          ? this.#run(ticket, job, running, () => journal.noteBegun(ticket))
          : this.#limiters.ordinary.runNow(() => this.#awaitOrphan(ticket)),
      );
    }
  }

  async #awaitOrphan(ticket: string): Promise<Return> {
    const { journal } = this.setup;
    const lives = (): boolean => livePid(journal.worker(ticket)) !== undefined;
    while (lives() && !journal.hasReturn(ticket)) await wait(ORPHAN_POLL_MS);
    return (
      journal.keptReturn(ticket) ?? this.#interrupted(ticket, 'the minion stopped while it ran')
    );
  }

  receive({ jid, spec, startBy }: JobMessage): void {
    if (this.#running.has(jid) || this.#outbox.has(jid)) return;
    const { journal } = this.setup;
    const job = conform(jobSpec, decode(spec));
    const withinMs = startBy - steadyClock();
    if (journal.hasTaken(jid)) return this.#outbox.add(jid, asReturn(failure(RUN_BEFORE)));
    if (withinMs <= 0) return this.#tell('late', jid);
    void this.#track(jid, undefined, (running) => {
      let timer: NodeJS.Timeout | undefined;
      return this.#run(jid, job, running, (harmless) => {
        journal.take(jid, spec, withinMs, harmless);
        timer = setTimeout(() => this.#tell('started', jid), ACKNOWLEDGE_MS);
      }).finally(() => clearTimeout(timer));
    });
  }

  /** Starts a job of the minion's own, which needs no master. Resolves when it has ended. */
  startOwn(call: ScheduledCall, reports: boolean, returnTo?: ReturnTo): Promise<void> {
    const { id, journal } = this.setup;
    const own = { call, reports, returnTo, token: randomUUID() };
    const job = specOfRun(own, id);
    let ticket = ownTicket(newJid());
    // The clock may have been set back since an earlier daemon ran.
    while (journal.hasTaken(ticket)) ticket = ownTicket(newJid());
    return this.#track(ticket, own, (running) =>
      this.#run(ticket, job, running, (harmless) => journal.take(ticket, encode(own), 0, harmless)),
    );
  }

  /** `take` marks the job in the journal. */
  async #run(
    ticket: string,
    job: JobSpec,
    running: Running,
    take: (harmless: boolean) => void,
  ): Promise<Return> {
    const { minion, journal, log } = this.setup;
    const { signal } = running.stop;
    running.spec = job;
    log.verbose?.(`job ${jidOf(ticket)}: ${job.calls.map(({ fun }) => fun).join()}`);
    const lane = await laneOf(job, minion);
    take(lane === 'light');
    // Running a light job again after a power cut harms nothing, so it need not wait for the disk.
    if (lane === 'light') return this.#runInDaemon(ticket, job, signal);
    const limiter = this.#limiters[lane];
    running.queued = limiter.isFull;
    if (running.queued) {
      journal.noteQueued(ticket);
      this.#tellProgress(ticket, 'waiting for a worker: process_count_max is reached');
    }
    journal.sync();
    const returned = await limiter.runUnlessAborted(signal, () => {
      if (running.queued) journal.noteBegun(ticket);
      running.queued = false;
      return this.#runInWorker(ticket, job, running);
    });
    journal.noteBegun(ticket);
    return returned ?? this.#interrupted(ticket, 'it was told to stop before it began');
  }

  /** Runs a job's `work`, and puts its return in the outbox. */
  async #track(
    ticket: string,
    own: OwnRun | undefined,
    work: (running: Running) => Promise<Return>,
  ): Promise<void> {
    const { journal, log } = this.setup;
    const running = { stop: new AbortController(), own };
    this.#running.set(ticket, running);
    const returned = await work(running).catch((error) => {
      log.error(`job ${jidOf(ticket)}: ${stackOf(error)}`);
      return asReturn(failure(`The minion could not run the job: ${messageOf(error)}`));
    });
    await this.#keepForReturners(ticket, running, returned);
    this.#running.delete(ticket);
    const hasMaster = this.setup.minion.loaded.config.master_type !== 'disable';
    if (!own || (own.reports && hasMaster)) return this.#outbox.add(ticket, returned, own);
    journal.finish(ticket);
    if (returned.retcode === 0) return;
    // Nobody else will hear of it. A function's own value may hold secrets.
    const why = returned.success ? `retcode ${returned.retcode}` : str(decode(returned.value));
    log.warn(`the scheduled job ${own.call.schedule} failed: ${why}`);
  }

  /** Comes before the journal forgets the job, so that a crash loses no return. */
  async #keepForReturners(ticket: string, running: Running, returned: Return): Promise<void> {
    const spec = this.#specOf(ticket, running);
    const schedule = running.own?.call.schedule;
    const standing = schedule ? [] : standingReturners(this.setup.minion.loaded.config);
    if (spec) await this.returners.take({ jid: jidOf(ticket), spec, returned, schedule }, standing);
  }

  #specOf(ticket: string, { spec, own }: Running): JobSpec | undefined {
    return spec ?? (own ? specOfRun(own, this.setup.id) : this.setup.journal.spec(ticket));
  }

  /** If this message is lost with the connection, the next login carries the same news. */
  #tell(name: 'started' | 'late', jid: string): void {
    this.setup.link.current?.ask(name, { jid }).catch(() => {});
  }

  #tellProgress(ticket: string, text: string): void {
    if (isOwn(ticket)) return;
    const progress = { jid: ticket, text: text.slice(0, 500) };
    this.setup.link.current?.ask('progress', progress).catch(() => {});
  }

  #interrupted(ticket: string, why: string): Promise<Return> {
    this.setup.log.warn(`job ${jidOf(ticket)} was interrupted: ${why}`);
    return keep(this.setup, ticket, interruption(why, this.setup.journal.states(ticket)));
  }

  async #runInDaemon(
    ticket: string,
    { calls, secrets = [] }: JobSpec,
    signal: AbortSignal,
  ): Promise<Return> {
    keepSecrets(secrets);
    const hooks = { jid: jidOf(ticket), signal };
    const result = await this.setup.minion.run(hooks, (context) => runJob(context, calls));
    if (signal.aborted) return this.#interrupted(ticket, 'it was told to stop');
    return keep(this.setup, ticket, asReturn(result), false);
  }

  async #runInWorker(ticket: string, spec: JobSpec, running: Running): Promise<Return> {
    const { id, minion, grains, journal } = this.setup;
    const job = {
      ticket,
      spec: encode(spec),
      id,
      ...configToSend(minion.loaded),
      ...(await grains.report()),
      secrets: keptSecrets(),
      environment: { ...process.env },
      commandLimits: this.setup.commandLimits(isOwn(ticket)),
    };
    if (running.stop.signal.aborted) return this.#interrupted(ticket, 'it was told to stop');
    const onProgress = (text: string): void => this.#tellProgress(ticket, text);
    try {
      return await this.#workers.use((worker) => {
        if (worker.pid === undefined) throw new BrineError('no process could be started for it');
        running.worker = identify(worker.pid) ?? String(worker.pid);
        journal.noteWorker(ticket, running.worker);
        return worker.ask('run', job, { onProgress });
      });
    } catch (error) {
      if (!(error instanceof ChildDied)) throw error;
      return journal.keptReturn(ticket) ?? this.#interrupted(ticket, error.message);
    }
  }

  /** The running jobs, as `saltutil.running` gives them. */
  describe(): Dict[] {
    const { journal } = this.setup;
    return Array.from(this.#running, ([ticket, running]) => {
      const { own, worker = journal.worker(ticket) } = running;
      const queued = running.queued || undefined;
      const pid = queued ? null : (livePid(worker) ?? process.pid);
      const known = { jid: jidOf(ticket), pid, schedule: own?.call.schedule, queued };
      const spec = this.#specOf(ticket, running);
      if (!spec) return dict(known);
      const { target: tgt, targetType: tgt_type, user } = spec;
      const extras = { ret: spec.returnTo?.names.join() ?? '', metadata: spec.metadata };
      return dict({ ...known, ...functionAndArguments(spec), tgt, tgt_type, user, ...extras });
    });
  }

  /** Signals a job and all that it started. Gives its pid, or null if it is not running. */
  signal(jid: string, signal: number): number | 'cancelled' | null {
    const ticket = this.#running.has(jid) ? jid : ownTicket(jid);
    const running = this.#running.get(ticket);
    if (!running) return null;
    const pid = livePid(running.worker ?? this.setup.journal.worker(ticket));
    if (pid !== undefined) signalTree(pid, signal);
    else if (signal === constants.signals.SIGUSR1) process.kill(process.pid, signal);
    else running.stop.abort();
    return running.queued && running.stop.signal.aborted ? 'cancelled' : (pid ?? process.pid);
  }
}
