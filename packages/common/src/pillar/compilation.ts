import type { SharedConfig } from '../config/shared.ts';
import { formatPlace, SourceError, type Place } from '../errors/source-error.ts';
import { warnOnce, type Log } from '../log/log.ts';
import { matchesTarget } from '../targeting/matcher.ts';
import type { FunctionTable, Scope } from '../template/scope.ts';
import { pillarRoots, type DiskTree } from '../trees/roots.ts';
import type { Tree } from '../trees/tree.ts';
import { deepCopy } from '../values/copy.ts';
import { mergeIntoBy } from '../values/merge.ts';
import { remembered } from '../values/remember.ts';
import { Dict, type Value } from '../values/value.ts';
import { WatchedGrains } from './approval/watched-grains.ts';
import { faultOf, Stopped, timeLimit, type Fault } from './fault.ts';
import { Layer } from './layer.ts';
import type { CompileRequest } from './request.ts';
import type { Trace } from './trace.ts';

/** The minion whose pillar is wanted. Its grains are fetched only if the tree reads them. */
export interface PillarMinion {
  readonly id: string;
  grains(): Dict | Promise<Dict>;
}

/** What the functions that a pillar template calls see. Each mapping is this compile's own. */
export interface MinionView {
  readonly id: string;
  /** With the `id` of the host that compiles, as functions and external pillars see it in Salt. */
  readonly opts: Dict;
  /** With the minion's `id`, as the tree's files see it. */
  readonly treeOpts: Dict;
  readonly saltenv: string;
  readonly request: CompileRequest;
  /** The file is the master's own, as a reactor's is, and no minion gets what it gives. */
  readonly isMastersOwn: boolean;
  readonly signal: AbortSignal;
  readonly deadline: number;
  grains(): Promise<Dict>;
  pillar(): Promise<Dict>;
}

export interface PillarFunctions extends FunctionTable {
  /** The data of the `_pillar` module of this name, or of `vault`; undefined if there is none. */
  externalPillar?(this: void, type: string, settings: Value): Promise<Value | undefined>;
}

/** The master, or a minion that has none. */
export interface PillarHost {
  readonly config: SharedConfig;
  readonly opts: Dict;
  readonly log: Log;
  /** The master's own id. A minion that has no master is its own host. */
  id?(this: void): Promise<string>;
  /** What a minion without a master keeps under `pillar` in its config. All else overrides it. */
  readonly configuredPillar?: Value | undefined;
  functions(view: MinionView): Promise<PillarFunctions>;
  /** Stops the compile early, with its commands. */
  readonly signal?: AbortSignal;
  /** Told of each file before it is rendered. */
  onFile?(file: string): void;
}

/** Follows all that a compile reads and works out. */
export interface CompileObserver extends Required<Pick<Scope, 'instrument' | 'onSource'>> {
  /** Told of the value of each grain and environment that is used. */
  onClaim(value: Value): void;
  /** What to call in place of `plain`. */
  functions(plain: PillarFunctions): PillarFunctions;
  /** What `run` gives, or gave before. It must depend on nothing but `command`. */
  repeated(command: string[], run: () => Promise<Value>): Promise<Value>;
}

export interface CompileOptions {
  readonly trace?: Trace;
  readonly observer?: CompileObserver;
  /** In place of `pillar_timeout` from now, on the clock of `performance.now()`. */
  readonly deadline?: number;
  readonly isMastersOwn?: boolean;
}

const ENDED = new Stopped('the compile has ended');

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

/** One compile for one minion. Templates can change what they are given, so they get copies. */
export class Compilation {
  readonly id: string;
  readonly config: SharedConfig;
  /** The pillar tree, which all parts of one compile share. */
  readonly tree: DiskTree;
  readonly opts: Dict;
  readonly grains: () => Promise<Dict>;
  /** `opts` as functions and external pillars see it: with the id of the host that compiles. */
  readonly hostOpts: () => Promise<Dict>;
  readonly faults: Fault[] = [];
  readonly trace: Trace | undefined;
  readonly observer: CompileObserver | undefined;
  readonly deadline: number;
  readonly isMastersOwn: boolean;
  /** Whether the time limit or the host's signal stopped it. */
  stopped = false;
  /** The pillar that templates, targets and selectors see at this stage. */
  pillar = once(async () => new Dict());

  readonly #stop = new AbortController();
  readonly #functions = new Map<string, Promise<PillarFunctions>>();
  #watched: WatchedGrains | undefined;
  #file: string | undefined;

  constructor(
    readonly host: PillarHost,
    minion: PillarMinion,
    readonly request: CompileRequest,
    { trace, observer, deadline, isMastersOwn = false }: CompileOptions = {},
  ) {
    this.id = minion.id;
    this.config = host.config;
    this.tree = pillarRoots(this.config);
    this.isMastersOwn = isMastersOwn;
    this.trace = trace;
    this.observer = observer;
    this.deadline = deadline ?? performance.now() + host.config.pillar_timeout * 1000;
    this.grains = once(async () => {
      const reported = await minion.grains();
      const grains = deepCopy(reported).set('id', minion.id);
      return (this.#watched = new WatchedGrains(grains, (name) =>
        observer?.onClaim(name === undefined ? reported : (reported.get(name) ?? null)),
      ));
    });
    this.opts = deepCopy(host.opts)
      .set('id', minion.id)
      .set('minion_id', minion.id)
      .set('file_client', 'local')
      .set('saltenv', request.saltenv)
      .set('pillarenv', request.pillarenv);
    this.hostOpts = once(async () => new Dict(this.opts).set('id', (await host.id?.()) ?? this.id));
    observer?.onClaim([request.saltenv, request.pillarenv]);
  }

  hasRead(grain: Value): boolean {
    return this.#watched?.wasRead(grain) ?? false;
  }

  /** As in Salt, a template finds the grains in `opts` too. */
  async withGrains(opts: Dict): Promise<Dict> {
    return opts.set('grains', await this.grains());
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Runs the compile's `work`, and ends its processes then or at the time limit. */
  async limited<T>(work: () => Promise<T>): Promise<T> {
    const { pillar_timeout } = this.config;
    const timer = setTimeout(
      () => this.#stop.abort(timeLimit(pillar_timeout)),
      this.deadline - performance.now(),
    );
    const cancel = (): void => this.#stop.abort(this.host.signal?.reason);
    if (this.host.signal?.aborted) cancel();
    this.host.signal?.addEventListener('abort', cancel);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      this.#stop.abort(ENDED);
      this.host.signal?.removeEventListener('abort', cancel);
    }
  }

  /** Lets the next stage read `layer` as `pillar`. It must not change until that stage ends. */
  show(layer: Layer): void {
    this.pillar = once(async () => deepCopy(layer.data));
  }

  entering(file: string): void {
    this.#file = file;
    this.observer?.onSource({ label: file, text: '' });
    this.host.onFile?.(file);
  }

  scope(tree: Tree, saltenv: string, variables: Iterable<readonly [string, Value]> = []): Scope {
    const { grains, pillar } = this;
    const opts = (): Promise<Dict> => this.withGrains(this.opts);
    return {
      settings: this.config,
      tree,
      saltenv,
      log: this.host.log,
      deadline: this.deadline,
      variables: new Map([
        ['saltenv', saltenv],
        ['pillarenv', this.request.pillarenv],
        ...variables,
      ]),
      instrument: this.observer?.instrument,
      onSource: (source) => this.observer?.onSource(source),
      lazy: new Map([
        ['opts', opts],
        ['__opts__', opts],
        ['grains', grains],
        ['__grains__', grains],
        ['pillar', pillar],
        ['__pillar__', pillar],
      ]),
      functions: () => this.functionsIn(saltenv),
    };
  }

  functionsIn(saltenv: string): Promise<PillarFunctions> {
    return remembered(this.#functions, saltenv, async () => {
      const { id, opts: treeOpts, grains, signal, deadline, request, isMastersOwn } = this;
      const pillar = (): Promise<Dict> => this.pillar();
      const opts = await this.hostOpts();
      const view = { id, opts, treeOpts, saltenv, grains, pillar, signal, deadline };
      const functions = await this.host.functions({ ...view, request, isMastersOwn });
      return this.observer?.functions(functions) ?? functions;
    });
  }

  matches(target: string, type: string, pillar = this.pillar): Promise<boolean> {
    const options = { nodegroups: this.config.nodegroups };
    return matchesTarget(target, type, { id: this.id, grains: this.grains, pillar }, options);
  }

  emptyLayer(under: readonly string[] = []): Layer {
    return new Layer(new Dict(), [], under, this.trace);
  }

  /** Merges by the configured strategy. `later` is used up. */
  merge(earlier: Layer, later: Layer): Layer {
    const { pillar_source_merging_strategy, pillar_merge_lists, renderer } = this.config;
    return earlier.absorb(later, (target, source) =>
      mergeIntoBy(target, source, pillar_source_merging_strategy, {
        lists: pillar_merge_lists,
        renderer,
      }),
    );
  }

  warn(place: Place, message: string): void {
    warnOnce(this.host.log, `${formatPlace(place)}: ${message}`);
  }

  fail(fault: Fault, logged = fault.operator): void {
    if (this.faults.some(({ operator }) => operator === fault.operator)) return;
    this.faults.push(fault);
    this.host.log.error(`pillar of ${this.id}: ${logged}`);
  }

  /** The result of `work`, or undefined once its failure is recorded as `what`. */
  async attempt<T>(what: string, work: () => Promise<T>): Promise<T | undefined> {
    if (this.stopped) return undefined;
    this.#file = undefined;
    try {
      const result = await work();
      // A killed command looks to its template like one that printed nothing.
      if (this.#mustStop()) throw this.signal.reason;
      return result;
    } catch (error) {
      this.stopped = this.#mustStop();
      const place = error instanceof SourceError ? formatPlace(error.place) : this.#file;
      this.fail(faultOf(what, this.stopped ? this.signal.reason : error, place));
      return undefined;
    }
  }

  /** A busy template keeps the timer from firing, so the clock is read too. */
  #mustStop(): boolean {
    if (performance.now() >= this.deadline) this.#stop.abort(timeLimit(this.config.pillar_timeout));
    return this.signal.aborted;
  }
}
