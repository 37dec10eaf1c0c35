import { setImmediate as nextTurn } from 'node:timers/promises';
import { Limiter } from '@brine/common/async/limiter.ts';
import { withDeclaredLinks, type Link } from '@brine/common/files/link-owners.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { Compiled } from '../compile/compile.ts';
import { tagOf, type LowState } from '../compile/low.ts';
import type { Group, Step } from '../order/graph.ts';
import { describeProblem } from '../problem.ts';
import { failureFrom } from './act.ts';
import { declarationOf, execute, type RunState, type Task } from './execute.ts';
import { findListeners } from './listeners.ts';
import { runOptionsOf, runsInParallel, type RunOptions } from './options.ts';
import { pathLocks } from './path-locks.ts';
import { Pauses } from './pauses.ts';
import { failure, hasChanged, showResult, withoutDetails, type StateResult } from './result.ts';
import { StateEvents } from './state-events.ts';
import { missingTargets, tallyOf, verdictOf, watchedChanges } from './verdict.ts';
import type { Judged, Tally } from './verdict.ts';

export interface RunSettings {
  readonly dry: boolean;
  /** Orders the states and checks that they exist, but calls none, nor their guards. */
  readonly mock?: boolean;
  /** Whether a failure ends the run, for states that do not say. */
  readonly failhard: boolean;
  /** Gives a reason when a state must not run, whatever its requisites say. */
  forbids?(state: LowState): string | undefined;
  /** Told of each state as it finishes. */
  readonly onResult?: (tag: string, result: Dict) => void;
}

export interface RunReport {
  /** Each state's result under its tag, in the order in which they started. */
  readonly results: Dict;
  readonly failed: boolean;
}

/** States may never wait for anything, and signals and progress need a turn of the event loop. */
const MAX_BUSY_MILLISECONDS = 20;

const HALTED = failure('State was not run because an earlier one failed hard');

type Decision = Pick<Task, 'triggers' | 'listener'> & {
  readonly verdict?: StateResult;
  /** What the result is listed as, if not as the state that runs. */
  readonly shown?: LowState;
};

class Runner {
  readonly #stage: RunState;
  readonly #events: StateEvents;
  readonly #pauses: Pauses;
  readonly #results = new Dict();
  readonly #outcomes = new Map<Step, Promise<StateResult>>();
  readonly #tallies = new Map<Group, Tally>();
  readonly #changed = new Set<LowState>();
  readonly #background: Promise<StateResult>[] = [];
  /** The steps that go on in the background, until they end. */
  readonly #unfinished = new Set<Step>();
  /** The parallel states that are at work, and not just waiting. */
  readonly #working: Limiter;
  #started = 0;
  #total: number;
  #failed = false;
  #halted = false;
  #lastTurn = performance.now();

  constructor(
    private readonly compiled: Compiled,
    private readonly context: Context,
    private readonly settings: RunSettings,
  ) {
    const declarations = compiled.states.map(declarationOf);
    this.#stage = { context, mock: settings.mock, declarations, shared: new Map() };
    if (compiled.states.some(runsInParallel)) this.#stage.shared.set(pathLocks, pathLocks());
    this.#working = new Limiter(context.config.state_max_parallel || Infinity);
    this.#events = new StateEvents(context);
    this.#pauses = new Pauses(context);
    this.#total = compiled.schedule.steps.filter(({ trial }) => !trial).length;
  }

  async run(): Promise<RunReport> {
    for (const step of this.compiled.schedule.steps) {
      const { state, trial } = step;
      const aside = !trial && runsInParallel(state);
      const decision = aside && this.#mustWait(step) ? undefined : await this.#decide(step);
      if (this.#halted) break;
      let outcome: Promise<StateResult>;
      if (!decision) outcome = this.#startWhenDue(step);
      else outcome = trial ? this.#try(state, decision) : this.#start(state, decision);
      if (aside) {
        this.#unfinished.add(step);
        outcome = outcome.finally(() => this.#unfinished.delete(step));
      }
      this.#outcomes.set(step, outcome);
      await this.#settle(state, outcome, trial);
    }
    await Promise.all(this.#background);
    await this.#runListeners();
    await this.#addBeacons();
    return { results: this.#results, failed: this.#failed };
  }

  #mustWait(step: Step): boolean {
    return this.compiled.schedule.graph
      .requisitesOf(step)
      .some(({ group }) => group.some((target) => this.#unfinished.has(target)));
  }

  /** A parallel state waits for its requisites by itself, and holds up no other. */
  async #startWhenDue(step: Step): Promise<StateResult> {
    const decision = await this.#decide(step);
    return this.#halted ? HALTED : this.#start(step.state, decision);
  }

  /** Waits for a step, unless it is to go on in the background. */
  async #settle(state: LowState, outcome: Promise<StateResult>, trial = false): Promise<void> {
    if (!trial && runsInParallel(state)) this.#background.push(outcome);
    else await outcome;
    if (performance.now() - this.#lastTurn < MAX_BUSY_MILLISECONDS) return;
    await nextTurn();
    this.#lastTurn = performance.now();
  }

  async #tally(group: Group): Promise<Tally> {
    const results: [LowState, StateResult][] = [];
    for (const step of group) {
      const outcome = await this.#outcomes.get(step);
      if (outcome) results.push([step.state, outcome]);
    }
    const tally = tallyOf(results);
    this.#tallies.set(group, tally);
    return tally;
  }

  async #decide(step: Step): Promise<Decision> {
    const { graph } = this.compiled.schedule;
    const requisites = graph.requisitesOf(step);
    const missing = missingTargets(requisites);
    if (missing) return { verdict: missing, triggers: [] };
    const judged: Judged[] = [];
    for (const { kind, group } of requisites) {
      judged.push({ kind, tally: this.#tallies.get(group) ?? (await this.#tally(group)) });
    }
    const tried = step.state.args.has('prerequired') ? graph.trialOf(step.state) : undefined;
    const verdict = verdictOf(judged, tried && (await this.#outcomes.get(tried)));
    return { verdict, triggers: watchedChanges(judged) };
  }

  #refusal(state: LowState): StateResult | undefined {
    if (state.faults.length > 0) return failure(state.faults.map(describeProblem).join('\n'));
    if (this.#pauses.killed) return failure('State was not run because of state.soft_kill');
    const reason = this.context.signal?.aborted
      ? 'State was not run because the job was interrupted'
      : this.settings.forbids?.(state);
    return reason === undefined ? undefined : failure(reason);
  }

  /** The dry run that `prereq` asks for. It leaves no result. */
  async #try(state: LowState, { verdict, triggers }: Decision): Promise<StateResult> {
    const real = this.#outcomes.get(this.compiled.schedule.graph.stepOf(state));
    if (real) return real;
    try {
      const task = { state, options: runOptionsOf(state), dry: true, triggers };
      return this.#refusal(state) ?? verdict ?? (await execute(this.#stage, task));
    } catch (error) {
      return failureFrom(error, this.context);
    }
  }

  async #perform(task: Task): Promise<StateResult> {
    const { extensions, grains, pillar } = this.context;
    // The umask is the whole process's.
    if (task.options.umask !== undefined) await Promise.all(this.#background);
    const told = await (runsInParallel(task.state)
      ? this.#working.run(() => execute(this.#stage, task))
      : execute(this.#stage, task));
    const outcome = task.options.no_log ? withoutDetails(told) : told;
    try {
      if (task.options.reload_grains) await grains.reload();
      if (task.options.reload_pillar) await pillar.refresh();
      if (reloadsModules(task, outcome, this.context)) await extensions.reload();
      return outcome;
    } catch (error) {
      return { ...outcome, ...failureFrom(error, this.context), changes: outcome.changes };
    }
  }

  async #start(state: LowState, decision: Decision): Promise<StateResult> {
    if (this.#pauses.areAsked) await this.#pauses.waitBefore(state.id);
    const { dry, failhard, onResult } = this.settings;
    const shown = decision.shown ?? (decision.listener ? asListener(state) : state);
    const tag = tagOf(shown);
    const [number, started, clock] = [this.#started++, new Date(), performance.now()];
    this.#results.set(tag, null);
    this.context.progress(
      `state ${number + 1} of ${this.#total}: ${shown.id} (${shown.module}.${shown.fun})`,
    );
    let options: RunOptions | undefined;
    let outcome: StateResult;
    try {
      options = runOptionsOf(state);
      const verdict = this.#refusal(state) ?? decision.verdict;
      outcome = verdict ?? (await this.#perform({ ...decision, state, options, dry }));
    } catch (error) {
      outcome = failureFrom(error, this.context);
    }
    if (hasChanged(outcome)) this.#changed.add(state);
    if (outcome.result === false) {
      this.#failed = true;
      this.#halted ||= !dry && (options?.failhard ?? failhard);
    }
    const warnings = [...shown.warnings.map(describeProblem), ...(outcome.warnings ?? [])];
    const milliseconds = performance.now() - clock;
    const timing = { number, started, milliseconds, parallel: runsInParallel(state) };
    const result = showResult(shown, { ...outcome, warnings }, timing);
    this.#results.set(tag, result);
    if (this.#events.isDue(state)) await this.#events.fire(shown, result, this.#total);
    onResult?.(tag, result);
    return outcome;
  }

  /** They run even after `failhard`, so that what did change still takes effect. */
  async #runListeners(): Promise<void> {
    const { steps, graph } = this.compiled.schedule;
    const scheduled = new Set(steps.filter(({ trial }) => !trial).map(({ state }) => state));
    const { due, missing } = findListeners(
      this.compiled.states.filter((state) => scheduled.has(state)),
      graph.index,
      (state) => this.#changed.has(state),
    );
    const listeners = [...due].filter((state) => scheduled.has(state) && state.faults.length === 0);
    this.#total = this.#started + listeners.length + missing.length;
    this.#halted = false;
    for (const state of listeners) {
      if (this.#halted) break;
      await this.#settle(state, this.#start(state, { triggers: [], listener: true }));
    }
    await Promise.all(this.#background);
    for (const [standIn, comment] of missing) {
      await this.#start(standIn, { triggers: [], verdict: failure(comment) });
    }
  }

  /** They come last, so that no beacon tells of the run's own changes. */
  async #addBeacons(): Promise<void> {
    for (const { state, trial } of this.compiled.schedule.steps) {
      if (trial || !state.args.has('beacon') || state.faults.length > 0) continue;
      const step = await (await import('./beacons.ts')).beaconStep(state, this.context);
      if (!step) continue;
      this.#total = Math.max(this.#total, this.#started + 1);
      await this.#start(step.state, { triggers: [], shown: step.shown, verdict: step.verdict });
    }
  }
}

/** A new package, grain or pillar may be just what one of the tree's own modules was lacking. */
function reloadsModules(
  { state, options }: Task,
  { changes }: StateResult,
  { states }: Context,
): boolean {
  if (options.force_reload_modules) return true;
  if (changes.size === 0) return false;
  const asked = options.reload_modules || options.reload_grains || options.reload_pillar;
  const installs =
    states.peekTraits(`${state.module}.${state.fun}`).reloadsModules || state.name.endsWith('.py');
  return asked || installs;
}

function asListener(state: LowState): LowState {
  return { ...state, id: `listener_${state.id}`, fun: 'mod_watch', warnings: [] };
}

/** Runs compiled states. The caller has made sure that there are no problems. */
export function runStates(
  compiled: Compiled,
  context: Context,
  settings: RunSettings,
): Promise<RunReport> {
  const runner = new Runner(compiled, context, settings);
  const linksOf = (state: LowState): Link[] =>
    context.states.peekTraits(`${state.module}.${state.fun}`).links?.(declarationOf(state)) ?? [];
  return withDeclaredLinks(
    () => compiled.states.flatMap(linksOf),
    () => runner.run(),
  );
}
