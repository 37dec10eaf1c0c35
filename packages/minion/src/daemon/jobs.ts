import { randomUUID } from 'node:crypto';
import { setTimeout as wait } from 'node:timers/promises';
import { messageOf, stackOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import {
  functionAndArguments,
  jobSpec,
  type JobSpec,
  type Return,
} from '@brine/common/protocol/job.ts';
import type { ScheduledCall } from '@brine/common/protocol/schedule.ts';
import { str } from '@brine/common/values/repr.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { builtInFunctions } from '../functions/built-in.ts';
import type { Grains } from '../grains/grains.ts';
import { failure, runJob } from '../job.ts';
import type { JobMessage } from '../link/connection.ts';
import type { MasterLink } from '../link/master-link.ts';
import { steadyClock } from '../link/steady-clock.ts';
import type { Minion } from '../minion.ts';
import type { Journal } from './journal.ts';
import { Outbox } from './outbox.ts';
import { isOwn, jidOf, ownTicket, specOfRun, type OwnRun } from './own-run.ts';
import { identify, livePid, signalTree } from './process-tree.ts';
import { asReturn, interruption, keep } from './returns.ts';
import { Workers } from './workers.ts';

/** A job that ends sooner than this is acknowledged by its return alone. */
const ACKNOWLEDGE_MS = 50;
const ORPHAN_POLL_MS = 100;
/** Only a master that was restored from a backup sends a job whose return it has stored. */
const RUN_BEFORE = 'The minion has already run this job, and the master has since lost its return';

export interface JobsSetup {
  readonly id: string;
  readonly minion: Minion;
  readonly grains: Grains;
  readonly link: MasterLink;
  readonly journal: Journal;
  readonly log: Log;
}

/** Whether the daemon may run a job itself: it must neither touch the host nor hold up others. */
async function isLight({ calls }: JobSpec, minion: Minion): Promise<boolean> {
  if (calls.some(({ fun }) => minion.mayExtend(fun))) return false;
  const definitions = await Promise.all(calls.map(({ fun }) => builtInFunctions.get(fun)));
  return definitions.every((definition) => definition?.effect === 'pure' && !definition.heavy);
}

interface Running {
  /** Stops it, unless a worker has it. */
  readonly stop: AbortController;
  readonly own: OwnRun | undefined;
}

/** A daemon's jobs: each is run at most once, and has a return whatever becomes of it. */
export class Jobs {
  /** By ticket. */
  readonly #running = new Map<string, Running>();
  readonly #outbox: Outbox;
  readonly #workers: Workers;

  constructor(private readonly setup: JobsSetup) {
    this.#outbox = new Outbox(setup.link, setup.journal, setup.log);
    this.#workers = new Workers(setup.log);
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
    const { journal, log } = this.setup;
    for (const ticket of journal.unfinished()) {
      const own = isOwn(ticket) ? journal.ownRun(ticket) : undefined;
      if (isOwn(ticket) && !own) {
        log.warn(
          `the scheduled run ${jidOf(ticket)} is damaged in the journal, and is not reported`,
        );
        journal.finish(ticket);
        continue;
      }
      void this.#see(ticket, own, async () => {
        const lives = (): boolean => livePid(journal.worker(ticket)) !== undefined;
        while (lives() && !journal.hasReturn(ticket)) await wait(ORPHAN_POLL_MS);
        return (
          journal.keptReturn(ticket) ?? this.#interrupted(ticket, 'the minion stopped while it ran')
        );
      });
    }
  }

  receive({ jid, spec, startBy }: JobMessage): void {
    if (this.#running.has(jid) || this.#outbox.has(jid)) return;
    const { journal } = this.setup;
    const job = conform(jobSpec, decode(spec));
    const withinMs = startBy - steadyClock();
    if (journal.hasTaken(jid)) return this.#outbox.add(jid, asReturn(failure(RUN_BEFORE)));
    if (withinMs <= 0) return this.#tell('late', jid);
    void this.#see(jid, undefined, async (signal) => {
      journal.take(jid, spec, withinMs);
      const timer = setTimeout(() => this.#tell('started', jid), ACKNOWLEDGE_MS);
      return this.#run(jid, job, spec, signal).finally(() => clearTimeout(timer));
    });
  }

  /** Starts a job of the minion's own, which needs no master. Resolves when it has ended. */
  startOwn(call: ScheduledCall, reports: boolean): Promise<void> {
    const { id, journal } = this.setup;
    const own = { call, reports, token: randomUUID() };
    const job = specOfRun(own, id);
    let ticket = ownTicket(newJid());
    // The clock may have been set back since an earlier daemon ran.
    while (journal.hasTaken(ticket)) ticket = ownTicket(newJid());
    return this.#see(ticket, own, async (signal) => {
      journal.take(ticket, encode(own), 0);
      return this.#run(ticket, job, encode(job), signal);
    });
  }

  async #run(ticket: string, job: JobSpec, spec: Uint8Array, signal: AbortSignal): Promise<Return> {
    const { minion, journal, log } = this.setup;
    log.debug(`job ${jidOf(ticket)}: ${job.calls.map(({ fun }) => fun).join()}`);
    // Running a light job again after a power cut harms nothing, so it need not wait for the disk.
    if (await isLight(job, minion)) return this.#runHere(ticket, job, signal);
    journal.sync();
    return this.#runApart(ticket, spec, signal);
  }

  /** Sees a job through, from `work` to the outbox. */
  async #see(
    ticket: string,
    own: OwnRun | undefined,
    work: (signal: AbortSignal) => Promise<Return>,
  ): Promise<void> {
    const { journal, log } = this.setup;
    const stop = new AbortController();
    this.#running.set(ticket, { stop, own });
    const returned = await work(stop.signal).catch((error) => {
      log.error(`job ${jidOf(ticket)}: ${stackOf(error)}`);
      return asReturn(failure(`The minion could not run the job: ${messageOf(error)}`));
    });
    this.#running.delete(ticket);
    if (own?.reports !== false) return this.#outbox.add(ticket, returned, own);
    journal.finish(ticket);
    if (returned.retcode === 0) return;
    // Nobody else will hear of it. A function's own value may hold secrets.
    const why = returned.success ? `retcode ${returned.retcode}` : str(decode(returned.value));
    log.warn(`the scheduled job ${own.call.schedule} failed: ${why}`);
  }

  /** If this is lost with the connection, the next login tells the master the same. */
  #tell(name: 'started' | 'late', jid: string): void {
    this.setup.link.current?.ask(name, { jid }).catch(() => {});
  }

  #interrupted(ticket: string, why: string): Promise<Return> {
    this.setup.log.warn(`job ${jidOf(ticket)} was interrupted: ${why}`);
    return keep(this.setup, ticket, interruption(why, this.setup.journal.states(ticket)));
  }

  async #runHere(
    ticket: string,
    { calls, secrets = [] }: JobSpec,
    signal: AbortSignal,
  ): Promise<Return> {
    keepSecrets(secrets);
    const hooks = { jid: jidOf(ticket), signal, progress: () => {} };
    const result = await this.setup.minion.run(hooks, (context) => runJob(context, calls));
    if (signal.aborted) return this.#interrupted(ticket, 'it was told to stop');
    return keep(this.setup, ticket, asReturn(result), false);
  }

  async #runApart(ticket: string, spec: Uint8Array, signal: AbortSignal): Promise<Return> {
    const { id, minion, grains, journal, link } = this.setup;
    const { config, raw } = minion.loaded;
    const job = {
      ticket,
      spec,
      id,
      configDir: config.config_dir,
      config: raw.data,
      grains: await grains.current(),
      environment: { ...process.env },
    };
    if (signal.aborted) return this.#interrupted(ticket, 'it was told to stop');
    const outcome = await this.#workers.run(job, {
      onStart: (pid) => journal.noteWorker(ticket, identify(pid) ?? String(pid)),
      onProgress(text) {
        if (isOwn(ticket)) return;
        link.current?.ask('progress', { jid: ticket, text: text.slice(0, 500) }).catch(() => {});
      },
    });
    if (typeof outcome !== 'string') return outcome;
    return journal.keptReturn(ticket) ?? this.#interrupted(ticket, outcome);
  }

  /** The running jobs, as `saltutil.running` gives them. */
  describe(): Dict[] {
    const { id, journal } = this.setup;
    return Array.from(this.#running, ([ticket, { own }]) => {
      const pid = livePid(journal.worker(ticket)) ?? process.pid;
      const known = { jid: jidOf(ticket), pid, schedule: own?.call.schedule };
      const spec = own ? specOfRun(own, id) : journal.spec(ticket);
      if (!spec) return dict(known);
      const { target: tgt, targetType: tgt_type, user } = spec;
      return dict({ ...known, ...functionAndArguments(spec), tgt, tgt_type, user, ret: '' });
    });
  }

  /** Signals a job and all that it started. Gives its pid, or null if it is not running. */
  signal(jid: string, signal: number): number | null {
    const ticket = this.#running.has(jid) ? jid : ownTicket(jid);
    const running = this.#running.get(ticket);
    if (!running) return null;
    const pid = livePid(this.setup.journal.worker(ticket));
    if (pid === undefined) running.stop.abort();
    else signalTree(pid, signal);
    return pid ?? process.pid;
  }
}
