import { availableParallelism } from 'node:os';
import { Limiter } from '@brine/common/async/limiter.ts';
import { ChildPool } from '@brine/common/child/pool.ts';
import type { Call } from '@brine/common/cli/arguments.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { faultOf, masterStopping, type Audience } from '@brine/common/pillar/fault.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import type { VaultAnswer } from '@brine/common/protocol/vault.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import { measurements } from '../measurements.ts';
import type { Reader } from '../minions/candidates.ts';
import { runnerCall, type RenderService, type Subject } from './service.ts';
import { WorkerProcess } from './worker-process.ts';

const MAX_DEFAULT_WORKERS = 8;
/** Workers beyond `worker_threads`, for compiles that are slow or stuck. */
const SLOW = { afterMs: 1000, spare: 8 };
/** One warm worker ends a few compiles sooner than several that V8 has yet to optimise. */
const HOLD_BACK = { tasks: 8, ms: 250 };
/** Long enough to stay warm between an operator's commands. */
const IDLE_MS = 20_000;
const SEE_LOG = 'Please see master log for details.';

/** Runs a runner for a template, and gives an encoded `Stored`. */
export type TemplateRunner = (call: Call, reader?: Reader) => Promise<Uint8Array>;

type AboutMinion = Exclude<keyof RenderService, 'configure' | 'react'>;

/** Compiles pillar, and renders reactor files, away from the process that routes jobs. */
export class RenderPool {
  readonly #limiter: Limiter;
  readonly #workers: ChildPool<WorkerProcess>;
  #closed = false;

  constructor(
    private readonly loaded: Loaded<MasterConfig>,
    private readonly log: Log,
    private readonly runner: TemplateRunner,
  ) {
    const { worker_threads = Math.min(availableParallelism(), MAX_DEFAULT_WORKERS) } =
      loaded.config;
    this.#limiter = new Limiter(worker_threads, { slow: SLOW, holdBack: HOLD_BACK });
    this.#workers = new ChildPool({ start: () => new WorkerProcess(loaded, log), idleMs: IDLE_MS });
  }

  compile(subject: Subject): Promise<Answer<RenderService, 'compile'>> {
    const data = encode(new Dict());
    return this.#ask('compile', subject, (error) => ({ data, errors: [error], secrets: [] }));
  }

  async explain(ask: Ask<RenderService, 'explain'>): Promise<Answer<RenderService, 'explain'>> {
    const nothing = { value: null, secrets: [] };
    const answer = await this.#ask('explain', ask, (error) => ({ ...nothing, errors: [error] }));
    if (answer.errors.length === 0) return answer;
    return { ...answer, value: dict({ key: ask.key, _errors: answer.errors }) };
  }

  /** The merged top files, or the list of their errors. */
  async showTop(subject: Subject): Promise<Value> {
    return (await this.#ask('showTop', subject, (error) => ({ value: [error] }))).value;
  }

  /** Every problem in one minion's pillar and states. */
  async check(ask: Ask<RenderService, 'check'>): Promise<unknown> {
    const { value } = await this.#ask('check', ask, (message) => {
      const errors = [dict({ file: null, line: null, message })];
      return { value: dict({ errors, warnings: [], unchecked: [], states: 0 }) };
    });
    return value;
  }

  /** What `master_tops` assign. The reason for a failure is only logged, as it may quote a program. */
  async tops(subject: Subject): Promise<Map<string, string[]>> {
    const { value } = await this.#ask('tops', subject, () => ({ value: null }));
    if (!value) throw new BrineError(`master_tops failed. ${SEE_LOG}`);
    return value;
  }

  async vault(ask: Ask<RenderService, 'vault'>): Promise<VaultAnswer> {
    const { value } = await this.#ask('vault', ask, () => ({
      value: `The master failed. ${SEE_LOG}`,
    }));
    if (typeof value === 'string') throw new BrineError(value);
    return value;
  }

  async vaultPolicies(subject: Subject): Promise<string[]> {
    const { value } = await this.#ask('vaultPolicies', subject, (error) => ({ value: error }));
    if (typeof value === 'string') throw new BrineError(value);
    return value;
  }

  /** What `renderReactions` makes of `input`. Rejects if it throws, or passes a limit. */
  async react(input: Value): Promise<unknown> {
    const onCall = (call: Uint8Array): Promise<Uint8Array> => this.#serve(call);
    return (await this.#use('react', (worker) => worker.ask('react', { input }, { onCall }))).value;
  }

  /** Stops every compile, with its commands. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#workers.stop(masterStopping());
  }

  /** If the worker fails or is lost, `failed` makes an answer with that error. */
  async #ask<Name extends AboutMinion>(
    name: Name,
    ask: Ask<RenderService, Name> & Subject,
    failed: (error: string) => Answer<RenderService, Name>,
  ): Promise<Answer<RenderService, Name>> {
    // The master's config supplies an environment that the minion left open.
    const body = { ...ask, request: resolveRequest(ask.request, this.loaded.config) };
    const onCall = (call: Uint8Array): Promise<Uint8Array> => this.#serve(call, ask);
    let place: string | undefined;
    try {
      return await this.#use(name, (worker) =>
        worker.ask(name, body, { onCall }).catch((error) => {
          place = worker.file;
          throw error;
        }),
      );
    } catch (error) {
      const fault = faultOf('Compiling pillar failed', error, place);
      this.log.error(`pillar of ${ask.id}: ${fault.operator}`);
      const audience: Audience = ask.approved && name !== 'check' ? 'minion' : 'operator';
      return failed(fault[audience]);
    }
  }

  #use<T>(kind: AboutMinion | 'react', work: (worker: WorkerProcess) => Promise<T>): Promise<T> {
    return this.#limiter.run(async () => {
      if (this.#closed) throw masterStopping();
      const began = performance.now();
      return this.#workers
        .use(work)
        .finally(() => measurements.emit('render', kind, performance.now() - began));
    });
  }

  /** Runs a template's runner. A minion's template may read only what that minion may. */
  async #serve(call: Uint8Array, minion?: Subject): Promise<Uint8Array> {
    const { name, args, kwargs, grains } = runnerCall.parse(decode(call));
    const reader = minion && {
      id: minion.id,
      grains: grains ?? mapping.parse(decode(minion.grains)),
      trusted: this.loaded.config.pillar_trust.grains,
    };
    return this.runner({ fun: name, args, kwargs }, reader);
  }
}
