import { setTimeout as wait } from 'node:timers/promises';
import { messageOf, stackOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { conform, decode } from '@brine/common/protocol/codec.ts';
import {
  functionAndArguments,
  jobSpec,
  type JobSpec,
  type Return,
} from '@brine/common/protocol/job.ts';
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

/** A daemon's jobs: each is run at most once, and has a return whatever becomes of it. */
export class Jobs {
  /** By jid: how to stop a job that runs in this process. */
  readonly #running = new Map<string, AbortController>();
  readonly #outbox: Outbox;
  readonly #workers: Workers;

  constructor(private readonly setup: JobsSetup) {
    this.#outbox = new Outbox(setup.link, setup.journal, setup.log);
    this.#workers = new Workers(setup.log);
  }

  /** The jobs that will yet be returned. */
  held(): string[] {
    return [...this.#running.keys(), ...this.#outbox.jids()];
  }

  /** Takes over what an earlier daemon left. */
  resume(): void {
    const { journal } = this.setup;
    for (const jid of journal.unfinished()) {
      void this.#see(jid, async () => {
        const lives = (): boolean => livePid(journal.worker(jid)) !== undefined;
        while (lives() && !journal.hasReturn(jid)) await wait(ORPHAN_POLL_MS);
        return journal.keptReturn(jid) ?? this.#interrupted(jid, 'the minion stopped while it ran');
      });
    }
  }

  receive({ jid, spec, startBy }: JobMessage): void {
    if (this.#running.has(jid) || this.#outbox.has(jid)) return;
    const { journal, log } = this.setup;
    const job = conform(jobSpec, decode(spec));
    const withinMs = startBy - steadyClock();
    if (journal.hasTaken(jid)) return this.#outbox.add(jid, asReturn(failure(RUN_BEFORE)));
    if (withinMs <= 0) return this.#tell('late', jid);
    void this.#see(jid, async (signal) => {
      journal.take(jid, spec, withinMs);
      const light = await isLight(job, this.setup.minion);
      // Running a light job again after a power cut harms nothing, so it need not wait for the disk.
      if (!light) journal.sync();
      log.debug(`job ${jid}: ${job.calls.map(({ fun }) => fun).join()}`);
      const timer = setTimeout(() => this.#tell('started', jid), ACKNOWLEDGE_MS);
      const running = light ? this.#runHere(jid, job, signal) : this.#runApart(jid, spec, signal);
      return running.finally(() => clearTimeout(timer));
    });
  }

  /** Sees a job through, from `work` to the outbox. */
  async #see(jid: string, work: (signal: AbortSignal) => Promise<Return>): Promise<void> {
    const stop = new AbortController();
    this.#running.set(jid, stop);
    const returned = await work(stop.signal).catch((error) => {
      this.setup.log.error(`job ${jid}: ${stackOf(error)}`);
      return asReturn(failure(`The minion could not run the job: ${messageOf(error)}`));
    });
    this.#running.delete(jid);
    this.#outbox.add(jid, returned);
  }

  /** If this is lost with the connection, the next login tells the master the same. */
  #tell(name: 'started' | 'late', jid: string): void {
    this.setup.link.current?.ask(name, { jid }).catch(() => {});
  }

  #interrupted(jid: string, why: string): Promise<Return> {
    this.setup.log.warn(`job ${jid} was interrupted: ${why}`);
    return keep(this.setup, jid, interruption(why, this.setup.journal.states(jid)));
  }

  async #runHere(jid: string, { calls }: JobSpec, signal: AbortSignal): Promise<Return> {
    const hooks = { jid, signal, progress: () => {} };
    const result = await this.setup.minion.run(hooks, (context) => runJob(context, calls));
    if (signal.aborted) return this.#interrupted(jid, 'it was told to stop');
    return keep(this.setup, jid, asReturn(result), false);
  }

  async #runApart(jid: string, spec: Uint8Array, signal: AbortSignal): Promise<Return> {
    const { id, minion, grains, journal, link } = this.setup;
    const { config, raw } = minion.loaded;
    const job = {
      jid,
      spec,
      id,
      configDir: config.config_dir,
      config: raw.data,
      grains: await grains.current(),
      environment: { ...process.env },
    };
    if (signal.aborted) return this.#interrupted(jid, 'it was told to stop');
    const outcome = await this.#workers.run(job, {
      onStart: (pid) => journal.noteWorker(jid, identify(pid) ?? String(pid)),
      onProgress: (text) =>
        void link.current?.ask('progress', { jid, text: text.slice(0, 500) }).catch(() => {}),
    });
    if (typeof outcome !== 'string') return outcome;
    return journal.keptReturn(jid) ?? this.#interrupted(jid, outcome);
  }

  /** The running jobs, as `saltutil.running` gives them. */
  describe(): Dict[] {
    const { journal } = this.setup;
    return [...this.#running.keys()].map((jid) => {
      const pid = livePid(journal.worker(jid)) ?? process.pid;
      const spec = journal.spec(jid);
      if (!spec) return dict({ jid, pid });
      const { target: tgt, targetType: tgt_type, user } = spec;
      return dict({ jid, pid, ...functionAndArguments(spec), tgt, tgt_type, user, ret: '' });
    });
  }

  /** Signals a job and all that it started. Gives its pid, or null if it is not running. */
  signal(jid: string, signal: number): number | null {
    const stop = this.#running.get(jid);
    if (!stop) return null;
    const pid = livePid(this.setup.journal.worker(jid));
    if (pid === undefined) stop.abort();
    else signalTree(pid, signal);
    return pid ?? process.pid;
  }
}
