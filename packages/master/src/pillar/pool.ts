import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { Piscina } from 'piscina';
import * as z from 'zod';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { hasCode } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import {
  faultOf,
  masterStopping,
  Stopped,
  timeLimit,
  type Audience,
} from '@brine/common/pillar/fault.ts';
import { resolveRequest, type CompileRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import { Progress } from './progress.ts';
import type { Envelope, LogMessage, Task, WorkerSetup } from './task.ts';
import { Turns } from './turns.ts';

const MAX_DEFAULT_WORKERS = 8;
/** Threads beyond `worker_threads`, for compiles that are slow or stuck. */
const SPARE_WORKERS = 8;
const SLOW_AFTER_MS = 1000;
const IDLE_MS = 10_000;
/** A worker keeps the time limit itself, and kills its commands. One that fails to is ended. */
const GRACE_MS = 2000;
const WATCH_MS = 250;

const texts = z.array(z.string());
const compiled = fields(z.object({ data: mapping, errors: texts, secrets: texts }));

type Workers = Piscina<Envelope, Uint8Array>;

/** Compiles pillar in worker threads, which exist only while there is work. */
export class PillarPool {
  readonly #turns: Turns;
  readonly #maxThreads: number;
  readonly #closing = new Int32Array(new SharedArrayBuffer(4));
  #workers: Promise<Workers> | undefined;

  constructor(
    private readonly loaded: Loaded<MasterConfig>,
    private readonly log: Log,
    /** The bundle of `worker.ts`. */
    private readonly workerFile?: string,
  ) {
    const ordinary =
      loaded.config.worker_threads ?? Math.min(availableParallelism(), MAX_DEFAULT_WORKERS);
    this.#maxThreads = ordinary + SPARE_WORKERS;
    this.#turns = new Turns({
      ordinary,
      total: this.#maxThreads,
      slowAfterMs: SLOW_AFTER_MS,
    });
  }

  async compile(
    minion: Task['minion'],
    request: CompileRequest,
    audience: Audience,
  ): Promise<z.output<typeof compiled>> {
    const task = { minion, request, work: { kind: 'compile', audience } } as const;
    return compiled.parse(
      await this.#run(task, (errors) => dict({ data: new Dict(), errors, secrets: [] })),
    );
  }

  explain(
    minion: Task['minion'],
    request: CompileRequest,
    key: string,
    delimiter: string,
    audience: Audience,
  ): Promise<Value> {
    const task = { minion, request, work: { kind: 'explain', key, delimiter, audience } } as const;
    return this.#run(task, (_errors) => dict({ key, _errors }));
  }

  /** The merged top files, or the list of their errors. */
  showTop(minion: Task['minion'], request: CompileRequest): Promise<Value> {
    const task = { minion, request, work: { kind: 'showTop', audience: 'operator' } } as const;
    return this.#run(task, (errors) => errors);
  }

  /** Every problem in one minion's pillar and states. */
  check(
    minion: Task['minion'],
    request: CompileRequest,
    options: { mods: string[]; strict?: boolean },
  ): Promise<Value> {
    const task = {
      minion,
      request,
      work: { kind: 'check', audience: 'operator', ...options },
    } as const;
    const finding = (message: string): Dict => dict({ file: null, line: null, message });
    return this.#run(task, (errors) =>
      dict({ errors: errors.map(finding), warnings: [], unchecked: [], states: 0 }),
    );
  }

  /** What `renderReactions` makes of `input`. Rejects if it throws, or passes a limit. */
  react(input: Value): Promise<Value> {
    const task = {
      minion: { id: '', grains: new Dict() },
      request: resolveRequest({}, this.loaded.config),
      work: { kind: 'react', audience: 'operator', input },
    } as const;
    return this.#turns.take(async () => decode(await this.#send(task, new Progress())));
  }

  /** Stops every compile, with its commands. */
  async close(): Promise<void> {
    Atomics.store(this.#closing, 0, 1);
    Atomics.notify(this.#closing, 0);
    await (await this.#workers)?.close();
  }

  #run(task: Task, failed: (errors: string[]) => Value): Promise<Value> {
    const { minion, work } = task;
    // The master's config supplies an environment that the minion left open.
    const request = resolveRequest(task.request, this.loaded.config);
    return this.#turns.take(async () => {
      const progress = new Progress();
      try {
        return decode(await this.#send({ ...task, request }, progress));
      } catch (error) {
        const fault = faultOf('Compiling pillar failed', error, progress.file);
        this.log.error(`pillar of ${minion.id}: ${fault.operator}`);
        return failed([fault[work.audience]]);
      }
    });
  }

  async #send(task: Task, progress: Progress): Promise<Uint8Array> {
    const { pillar_timeout, pillar_memory_mb } = this.loaded.config;
    if (this.#closing[0]) throw masterStopping();
    const workers = await (this.#workers ??= this.#start());
    const cancel = new AbortController();
    // The wait for a new thread does not count, or a worker could be ended with a command running.
    let leftMs = pillar_timeout * 1000 + GRACE_MS;
    const timer = setInterval(() => {
      if (progress.begun) leftMs -= WATCH_MS;
      if (leftMs < 0) cancel.abort(timeLimit(pillar_timeout));
    }, WATCH_MS);
    // When a thread cannot start, piscina keeps the task and tries again without end.
    const onWorkerError = (error: Error): void => {
      if (!progress.begun) cancel.abort(error);
    };
    workers.on('error', onWorkerError);
    try {
      const envelope = { task: encode(task), progress: progress.memory };
      return await workers.run(envelope, { signal: cancel.signal });
    } catch (thrown) {
      const error: unknown = cancel.signal.aborted ? cancel.signal.reason : thrown;
      if (hasCode(error, 'ERR_WORKER_OUT_OF_MEMORY')) {
        throw new Stopped(`it needed more than ${pillar_memory_mb} MB (pillar_memory_mb)`);
      }
      throw this.#closing[0] ? masterStopping() : error;
    } finally {
      clearInterval(timer);
      workers.off('error', onWorkerError);
    }
  }

  async #start(): Promise<Workers> {
    const { Piscina } = await import('piscina');
    const { config, opts } = this.loaded;
    const workerData: WorkerSetup = { loaded: encode({ config, opts }), closing: this.#closing };
    const workers: Workers = new Piscina({
      filename: this.workerFile ?? join(__dirname, 'pillar-worker.cjs'),
      workerData,
      minThreads: 0,
      maxThreads: this.#maxThreads,
      idleTimeout: IDLE_MS,
      closeTimeout: GRACE_MS,
      resourceLimits: { maxOldGenerationSizeMb: config.pillar_memory_mb },
      // An idle worker must keep its event loop turning, to reap what it started.
      atomics: 'disabled',
      recordTiming: false,
    });
    workers.setMaxListeners(this.#maxThreads + 1);
    workers.on('message', ({ level, message }: LogMessage) => {
      // Each worker meets the same warnings, and workers come and go.
      if (level === 'warn') warnOnce(this.log, message);
      else if (level !== 'silent') this.log[level](message);
    });
    workers.on('error', (error: Error) => this.log.error(`a pillar worker: ${error.message}`));
    return workers;
  }
}
