import { loadMasterConfig } from '@brine/common/config/master.ts';
import { placeInConfig } from '@brine/common/config/read.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import type { CheckReport, Severity } from '@brine/common/output/findings.ts';
import type { PillarHost } from '@brine/common/pillar/compilation.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import { moduleOf } from '@brine/common/registry/registry.ts';
import type { Listing, StateTree } from '@brine/common/trees/tree.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, truthy } from '@brine/common/values/value.ts';
import { isEnabled } from '../../define/beacons/entry.ts';
import type { CallObserver, Context } from '../../define/context.ts';
import type { FunctionDefinition } from '../../define/define-function.ts';
import { evenIfIncomplete, grainFaults } from '../../define/grain-faults.ts';
import { beaconsIn } from '../../pillar/beacons.ts';
import { errorsOf } from '../../pillar/pillar.ts';
import { compile, type Compiled } from '../compile/compile.ts';
import type { High } from '../compile/declaration.ts';
import { loadSelection, loadSls } from '../compile/load.ts';
import { NO_FUNCTION, showLow, type LowState } from '../compile/low.ts';
import { misplacedArgument } from '../compile/misplaced.ts';
import { selectFromTop } from '../compile/top.ts';
import { REQUISITES } from '../keywords.ts';
import { describeReference, referencesIn } from '../order/reference.ts';
import type { Problem } from '../problem.ts';
import { narrow, type Environments } from '../request.ts';
import { NOT_CALLED } from '../../define/not-called.ts';
import { beaconStep } from '../run/beacons.ts';
import { hasSlot } from '../run/slots.ts';
import { faultOfCall, guardCalls, mineCalls, scheduledCalls } from './check-calls.ts';
import type { FoundCalls, Locate } from './check-calls.ts';
import { checkModuleFolders, checkOtherConfig, reportLoaded } from './check-config.ts';
import { refusalToLoad, withoutLoading, type Refusal } from './check-extensions.ts';
import { watchedPillar } from './check-pillar.ts';
import { checkArguments, missingSources, ownFault } from './check-state.ts';
import { Findings } from './findings.ts';

/** Without `pillar`, the check compiles it on this host, and so sees what its templates call. */
export type CheckContext = Omit<Context, 'pillar'> & Partial<Pick<Context, 'pillar'>>;

export interface CheckRequest extends Environments {
  /** SLS names; the top file's choice when there are none. */
  readonly mods: readonly string[];
  /** Whether an unknown argument is an error. */
  readonly strict?: boolean;
  /** The effects of the functions that templates may call. */
  readonly allowed: readonly FunctionDefinition['effect'][];
  /** What to do about a call that is not allowed. */
  readonly advice: string;
  /** This is the master, where the tree's own modules would see the wrong host. None is loaded. */
  readonly elsewhere?: boolean;
  /** Who compiles pillar, when that is not the minion. */
  readonly pillarHost?: Pick<PillarHost, 'opts' | 'id'>;
}

export type CheckLimits = Pick<CheckRequest, 'allowed' | 'advice' | 'elsewhere' | 'pillarHost'>;

/** Each state looks its sources up in the listing, which need be made only once. */
function listedOnce(tree: StateTree): StateTree {
  const listings = new Map<string, Promise<Listing>>();
  return {
    environments: () => tree.environments(),
    find: (saltenv, name) => tree.find(saltenv, name),
    snapshot: (saltenv, under) => tree.snapshot(saltenv, under),
    list: (saltenv) => remembered(listings, saltenv, () => tree.list(saltenv)),
  };
}

const wasRefused = ({ message }: Problem): boolean => message.includes(NOT_CALLED);

const changesWhatTemplatesSee = ({ module, fun, args }: LowState, { states }: Context): boolean =>
  states.peekTraits(`${module}.${fun}`).feedsTemplates ||
  args.has('reload_grains') ||
  args.has('reload_pillar');

function danglingRequisites(state: LowState, { schedule }: Compiled): Problem[] {
  return [...REQUISITES, 'listen', 'listen_in'].flatMap((key) =>
    referencesIn(state.args.get(key))
      .filter((reference) => schedule.graph.index.misses(reference))
      .map((reference) => ({
        message: `${key}: no state matches '${describeReference(reference)}'`,
        place: state.placeOf(key),
      })),
  );
}

class Check {
  readonly findings = new Findings();
  readonly #context: Context;
  readonly #refusal: Refusal | undefined;
  #hostReads = 0;
  /** Why each broken module of the tree cannot be loaded. */
  #broken: readonly string[] = [];

  constructor(
    private readonly outer: CheckContext,
    private readonly request: CheckRequest,
  ) {
    const observe: CallObserver = (name, { effect }) => {
      if (!request.allowed.includes(effect))
        throw new BrineError(`${NOT_CALLED} ${name}; ${request.advice}`);
      if (effect !== 'pure') this.#hostReads += 1;
    };
    const grains = evenIfIncomplete(outer.grains);
    const pillar =
      outer.pillar ?? watchedPillar({ ...outer, grains }, this.findings, request.pillarHost);
    const narrowed = narrow({ ...outer, grains, pillar: pillar.evenIfBroken() }, request);
    narrowed.opts.set('test', true);
    this.#refusal = request.elsewhere ? refusalToLoad(outer.config, request.advice) : undefined;
    const registries = this.#refusal && withoutLoading(narrowed, this.#refusal);
    this.#context = {
      ...narrowed,
      ...registries,
      tree: listedOnce(outer.tree),
      caller: 'tree',
      render: { ...outer.render, observe },
    };
  }

  #add(severity: Severity, problem: Problem): void {
    this.findings.add(wasRefused(problem) ? 'unchecked' : severity, problem);
  }

  async #load(): Promise<High | undefined> {
    const { mods } = this.request;
    if (mods.length > 0) return loadSls(this.#context, mods);
    try {
      const listedAt = new Map<string, Place>();
      const selection = await selectFromTop(this.#context, { listedAt });
      if (selection.size === 0)
        this.#add('warnings', { message: 'no top file assigns any states' });
      return await loadSelection(this.#context, selection, listedAt);
    } catch (error) {
      if (!(error instanceof BrineError)) throw error;
      this.#add('errors', { message: `Unable to render top file: ${error.message}` });
      return undefined;
    }
  }

  async states(): Promise<readonly LowState[]> {
    const high = await this.#load();
    if (!high) return [];
    const options = { registry: this.#context.states, strict: false };
    return (await compile({ ...high, problems: [] }, options)).states;
  }

  /** Reports as errors the broken files among these reasons. Gives whether there are any. */
  #blameBroken(reasons: readonly string[]): boolean {
    const broken = reasons.filter((reason) => this.#broken.includes(reason));
    for (const message of broken) this.#add('errors', { message });
    return broken.length > 0;
  }

  async #checkReturners(asked: ReturnTo, by: string, place?: Place): Promise<void> {
    if (asked.names.length === 0) return;
    const { returnerFaults } = await import('../../returners/faults.ts');
    for (const fault of await returnerFaults(asked, { tree: this.#context.tree }))
      this.#add('errors', { message: `${by}: ${fault}`, place });
  }

  async #checkCalls({ calls, faults }: FoundCalls): Promise<void> {
    for (const fault of faults) this.#add('errors', fault);
    for (const call of calls) {
      if (call.returnTo) await this.#checkReturners(call.returnTo, call.by, call.place);
      const fault = await faultOfCall(this.#context, call);
      if (fault === undefined) continue;
      const reasons = this.#context.functions.reasons(moduleOf(call.fun));
      // A state may yet install what a module that declines to load is lacking.
      const severity = this.#blameBroken(reasons) || reasons.length === 0 ? 'errors' : 'warnings';
      this.#add(severity, { message: `${call.by}: ${fault}`, place: call.place });
    }
  }

  async #checkScheduleAndMine(): Promise<void> {
    // On the master, the config's schedule is the master's own, which names runners.
    const own = this.request.elsewhere ? new Dict() : this.#context.config.schedule;
    const { loaded } = this.#context.job;
    const locate: Locate = (path) => loaded && placeInConfig(loaded.raw, path);
    await this.#checkCalls(await scheduledCalls(this.#context, own, locate));
    await this.#checkCalls(await mineCalls(this.#context, locate));
  }

  /** What lies beside the states. The master checks its own part once, and not for each minion. */
  async #checkInstallation(): Promise<void> {
    const { findings } = this;
    const { job, config, functions } = this.#context;
    if (job.loaded) reportLoaded(job.loaded, findings);
    for (const key of ['return', 'schedule_returner'] as const) {
      if (key === 'return' && config.ignored_settings.includes(key)) continue;
      const place = job.loaded && placeInConfig(job.loaded.raw, [key]);
      await this.#checkReturners({ names: config[key] }, key, place);
    }
    await checkModuleFolders(this.outer.tree, findings);
    if (config.file_client !== 'local') return;
    const load = (): ReturnType<typeof loadMasterConfig> =>
      loadMasterConfig(config.config_dir, { lenient: true });
    const master = checkOtherConfig(load, findings);
    if (!master) return;
    const { checkMaster } = await import('./check-master.ts');
    await checkMaster({ master, findings, functions: functions.builtIn });
  }

  async #checkBeacons(): Promise<void> {
    const { config, pillar, job } = this.#context;
    const current = await pillar.current();
    const areEnabled = isEnabled(new Dict([...beaconsIn(current), ...config.beacons]));
    const refusal = (module: string): string | undefined => this.#refusal?.('beacons', module);
    for (const beacons of [config.beacons, current.get('beacons') ?? null]) {
      if (!truthy(beacons)) continue;
      const { beaconFaults } = await import('../../define/beacons/faults.ts');
      const faults = await beaconFaults(this.#context, beacons, areEnabled, refusal);
      for (const { severity, message, name = null } of faults) {
        if (beacons === config.beacons) {
          const place = job.loaded && placeInConfig(job.loaded.raw, ['beacons', name]);
          this.#add(severity, { message, place });
        } else this.#add(severity, { message: `pillar: ${message}` });
      }
    }
  }

  async run(): Promise<void> {
    const { pillar, config, extensions, states } = this.#context;
    if (!this.request.elsewhere) await this.#checkInstallation();
    this.#broken = this.#refusal ? [] : await extensions.faults();
    // Each becomes an error if this minion turns out to use the module.
    for (const message of this.#broken) this.#add('warnings', { message });
    const missing = grainFaults(await this.outer.grains.current());
    for (const message of missing) this.#add('errors', { message });
    for (const error of errorsOf(await pillar.current())) {
      if (!missing.includes(error)) this.#add('errors', { message: `pillar: ${error}` });
    }
    await this.#checkBeacons();
    await this.#checkScheduleAndMine();
    const high = await this.#load();
    if (!high) return;
    for (const problem of high.problems) this.#add('errors', problem);
    // What another file refers to may be in one that was not rendered.
    const unrendered = high.problems.filter(({ message }) => message.startsWith('Rendering SLS'));
    const absent = (problem: Problem): void => {
      const caveat = unrendered.length > 0 ? ', unless in a file that was not rendered' : '';
      const unknown = unrendered.length > 0 && unrendered.every(wasRefused);
      this.#add(unknown ? 'unchecked' : 'errors', {
        ...problem,
        message: problem.message + caveat,
      });
    };
    const strict = this.request.strict ?? config.state_strict_args;
    const compiled = await compile({ ...high, problems: [] }, { registry: states, strict });
    for (const problem of compiled.problems) {
      if (problem.message.startsWith('Cannot extend')) absent(problem);
      else this.#add('errors', problem);
    }
    this.findings.states = compiled.states.length;
    const declarations = compiled.states.map(showLow);
    const steady = !compiled.states.some((state) => changesWhatTemplatesSee(state, this.#context));
    for (const state of compiled.states) {
      for (const warning of state.warnings) this.#add('warnings', warning);
      for (const fault of state.faults) this.#add('errors', fault);
      danglingRequisites(state, compiled).forEach(absent);
      await this.#checkCalls(guardCalls(state));
      await this.#checkState(state, declarations, steady);
      if (state.args.has('beacon')) await this.#checkBeaconOf(state);
    }
  }

  async #checkBeaconOf(state: LowState): Promise<void> {
    if (this.#refusal?.('states', state.module) !== undefined) return;
    const { verdict } = (await beaconStep(state, this.#context)) ?? {};
    if (verdict?.result === false)
      this.#add('errors', { message: verdict.comment, place: state.placeOf('beacon') });
  }

  /** `steady` is whether what templates see stays the same throughout the run. */
  async #checkState(
    state: LowState,
    declarations: readonly Dict[],
    steady: boolean,
  ): Promise<void> {
    const name = `${state.module}.${state.fun}`;
    const refused = this.#refusal?.('states', name);
    if (refused !== undefined) return this.#add('errors', { message: refused, place: state.place });
    const { states, functions } = this.#context;
    const definition = await states.get(name);
    if (!definition) {
      if (states.reasons(state.module).length > 0) {
        // An earlier state may install what the module lacks, unless it is broken.
        this.#blameBroken(states.reasons(state.module));
        const message = await states.explainMissing(name);
        return this.#add('warnings', { message, place: state.place });
      }
      const misplaced = misplacedArgument(state.module);
      if (misplaced !== undefined || state.fun === NO_FUNCTION) {
        const message = misplaced ?? `no function is declared in the state '${state.module}'`;
        return this.#add('errors', { message, place: state.place });
      }
      const hint = didYouMean(name, (await states.all()).keys());
      return this.#add('errors', {
        message: `Brine has no state '${name}'${hint}`,
        place: state.place,
      });
    }
    if (definition.orchestrates) {
      // A file that was named may be meant for the master. One that the top file assigns is not.
      const message = `${name} is a step of orchestration, which only 'brine-run state.orchestrate' runs`;
      const severity = this.request.mods.length > 0 ? 'unchecked' : 'errors';
      this.#add(severity, { message, place: state.place });
    }
    const declaration = showLow(state);
    for (const fun of definition.calls?.(declaration) ?? [])
      this.#blameBroken(functions.reasons(moduleOf(fun)));
    const later = (definition.callsLater?.(declaration) ?? []).filter((fun) => !hasSlot(fun, 1));
    const calls = later.map((fun) => ({ fun, by: name, place: state.placeOf('function') }));
    await this.#checkCalls({ calls, faults: [] });
    const context = { ...this.#context, saltenv: str(state.args.get('saltenv') ?? state.saltenv) };
    const binds = checkArguments(state, definition, this.findings);
    const missing = await missingSources(state, context);
    for (const problem of missing) this.#add('errors', problem);
    if (!binds || missing.length > 0 || !definition.check) return;
    const reads = this.#hostReads;
    const fault = await ownFault(state, definition, context, declarations);
    // A template that reads what earlier states change may yet work when its turn comes.
    if (fault) this.#add(steady && reads === this.#hostReads ? 'errors' : 'warnings', fault);
  }
}

/** Renders and compiles a minion's pillar and states, runs none, and reports all that is wrong. */
export async function checkTree(
  context: CheckContext,
  request: CheckRequest,
): Promise<CheckReport> {
  const check = new Check(context, request);
  await check.run();
  return check.findings.report();
}

/** The states that a check would look at. A file that cannot be rendered here gives none. */
export function statesOf(
  context: CheckContext,
  request: CheckRequest,
): Promise<readonly LowState[]> {
  return new Check(context, request).states();
}
