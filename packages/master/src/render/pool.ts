import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Limiter } from '@brine/common/async/limiter.ts';
import type { Call } from '@brine/common/cli/arguments.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import { faultOf, masterStopping, type Audience } from '@brine/common/pillar/fault.ts';
import { resolveRequest, type CompileRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import { measurements } from '../measurements.ts';
import type { Reader } from '../minions/candidates.ts';
import { runnerCall, type Approved, type Outcome, type Task } from './service.ts';
import { Workers } from './workers.ts';

const MAX_DEFAULT_WORKERS = 8;
/** Workers beyond `worker_threads`, for compiles that are slow or stuck. */
const SLOW = { afterMs: 1000, spare: 8 };
/** One warm worker ends a few compiles sooner than several that V8 has yet to optimise. */
const HOLD_BACK = { tasks: 8, ms: 250 };

const audienceOf = (approved?: Approved): Audience => (approved ? 'minion' : 'operator');

/** Runs a runner for a template, and gives an encoded `Stored`. */
export type TemplateRunner = (call: Call, reader?: Reader) => Promise<Uint8Array>;

export interface CompiledPillar extends Omit<Outcome, 'data'> {
  readonly encoded: Uint8Array;
  /** Decoded each time that it is read. */
  readonly data: Dict;
}

/** Compiles pillar, and renders reactor files, away from the process that routes jobs. */
export class PillarPool {
  readonly #limiter: Limiter;
  readonly #workers: Workers;
  #closed = false;

  constructor(
    private readonly loaded: Loaded<MasterConfig>,
    private readonly log: Log,
    private readonly runner: TemplateRunner,
    /** The bundle of `worker.ts`. */
    workerFile = join(__dirname, 'pillar-worker.cjs'),
  ) {
    const { config, opts } = loaded;
    const ordinary = config.worker_threads ?? Math.min(availableParallelism(), MAX_DEFAULT_WORKERS);
    this.#limiter = new Limiter(ordinary, { slow: SLOW, holdBack: HOLD_BACK });
    this.#workers = new Workers({
      file: workerFile,
      config,
      loaded: encode({ config, opts }),
      log,
    });
  }

  /** With `approved`, it is the minion that asks, and it may not gain by what it reports. */
  async compile(
    minion: Task['minion'],
    request: CompileRequest,
    approved?: Approved,
  ): Promise<CompiledPillar> {
    const work = { kind: 'compile', audience: audienceOf(approved) } as const;
    const { data: encoded, ...rest } = await this.#compile({ minion, request, approved, work });
    return {
      ...rest,
      encoded,
      get data() {
        return mapping.parse(decode(encoded));
      },
    };
  }

  async explain(
    minion: Task['minion'],
    request: CompileRequest,
    { key, delimiter }: { key: string; delimiter: string },
    approved?: Approved,
  ): Promise<Pick<Outcome, 'secrets' | 'verdict'> & { value: Value }> {
    const work = { kind: 'explain', key, delimiter, audience: audienceOf(approved) } as const;
    const { data, errors, ...rest } = await this.#compile({ minion, request, approved, work });
    return { ...rest, value: errors.length > 0 ? dict({ key, _errors: errors }) : decode(data) };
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
    approved?: Approved,
  ): Promise<Value> {
    const task = {
      approved,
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
  async react(input: Value): Promise<Value> {
    const task = {
      minion: { id: '', grains: new Dict() },
      request: resolveRequest({}, this.loaded.config),
      work: { kind: 'react', audience: 'operator', input },
    } as const;
    return decode((await this.#send(task)).data);
  }

  /** Stops every compile, with its commands. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#workers.stop();
  }

  async #run(task: Task, failed: (errors: string[]) => Value): Promise<Value> {
    const { data, errors } = await this.#compile(task);
    return errors.length > 0 ? failed(errors) : decode(data);
  }

  /** A worker that was lost is one more error of the pillar. */
  async #compile(task: Task): Promise<Outcome> {
    let place: string | undefined;
    try {
      // The master's config supplies an environment that the minion left open.
      const request = resolveRequest(task.request, this.loaded.config);
      return await this.#send({ ...task, request }, (file) => (place = file));
    } catch (error) {
      const fault = faultOf('Compiling pillar failed', error, place);
      this.log.error(`pillar of ${task.minion.id}: ${fault.operator}`);
      return { data: encode(new Dict()), errors: [fault[task.work.audience]], secrets: [] };
    }
  }

  #send(task: Task, onFailure?: (file: string | undefined) => void): Promise<Outcome> {
    return this.#limiter.run(async () => {
      if (this.#closed) throw masterStopping();
      return this.#workers.use(async (worker) => {
        const began = performance.now();
        try {
          return await worker.run(encode(task), (call) => this.#serve(call, task));
        } catch (error) {
          onFailure?.(worker.file);
          throw error;
        } finally {
          measurements.emit('render', task.work.kind, performance.now() - began);
        }
      });
    });
  }

  async #serve(call: Uint8Array, { minion, work }: Task): Promise<Uint8Array> {
    // What pillar reads, its minion may see.
    const { grains = minion.grains, name, args, kwargs } = runnerCall.parse(decode(call));
    const trusted = this.loaded.config.pillar_trust.grains;
    const reader = work.kind === 'react' ? undefined : { id: minion.id, grains, trusted };
    return this.runner({ fun: name, args, kwargs }, reader);
  }
}
