import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { Outcome } from '../define/define-function.ts';
import { completeOnly, evenIfIncomplete, grainFaults } from '../define/grain-faults.ts';
import { BROKEN_PILLAR, BrokenPillar } from '../pillar/pillar.ts';
import { compile, type CompileOptions } from './compile/compile.ts';
import type { High } from './compile/declaration.ts';
import type { LowState } from './compile/low.ts';
import { describeProblem, type Problem } from './problem.ts';
import { asOnlyRun, Busy } from './run/run-lock.ts';
import { inBoundedQueue } from './run/run-queue.ts';
import { runStates } from './run/runner.ts';

export const COMPILE_ERROR = 1;
export const STATE_FAILED = 2;
const PILLAR_ERROR = 5;

const NO_GRAINS = 'Some grains are missing, so states may come out wrong (force=True goes on):';

export const DISABLED_GRAIN = 'state_runs_disabled';

/** None leaves the choice to the config. `flag` alone would read it as False. */
const choice = z.preprocess((value) => value ?? undefined, flag.optional());
const queueChoice = z.preprocess((value) => value ?? undefined, z.union([flag, whole]).optional());

/** The arguments that every `state` function takes. */
export const REQUEST = {
  test: choice.describe(
    "Do a dry run, which reports what would change and changes nothing. Without it, `test: True` in the minion's config, grains or pillar makes the run dry.",
  ),
  queue: queueChoice.describe(
    'If another state run is under way, wait for it instead of failing. A number above 1 waits only if fewer runs than that are under way or waiting. Without it, the setting `state_queue` applies.',
  ),
  saltenv: scalarText
    .optional()
    .describe(
      'The environment of the state tree to use. Without it, the setting `saltenv` applies. Without that too, SLS files come from `base`, and a highstate uses every environment.',
    ),
  pillarenv: scalarText
    .optional()
    .describe(
      'Compile pillar from this environment of `pillar_roots` alone. Without it, the setting `pillarenv` applies, or else all environments.',
    ),
  pillar: mapping
    .optional()
    .describe("Values to merge over the minion's pillar for this call, such as `{version: 7}`."),
  concurrent: flag
    .default(false)
    .describe('Run even while another state run is under way on the host.'),
  force: flag
    .default(false)
    .describe('Go on even if pillar has errors or a grain module has failed.'),
  failhard: choice.describe(
    'Stop the run at the first state that fails. Without it, the setting `failhard` applies.',
  ),
  terse: flag
    .default(false)
    .describe('Leave out of the result the states that succeeded with no changes.'),
  state_events: choice.describe(
    'Send the master an event as each state finishes. Without it, the setting `state_events` applies.',
  ),
  show_changes: choice.describe(
    'For states that do not set this themselves, True shows all diffs and False hides them. Without it, the diff of a file that others cannot read is withheld from the master.',
  ),
  cache: unsupported,
  cache_name: noEffect,
  metadata: anyValue
    .optional()
    .describe("A label of your own, which shows among the job's arguments and changes nothing."),
  orchestration_jid: anyValue
    .optional()
    .describe('Ignored, and accepted only for compatibility with Salt.'),
  localconfig: unsupported,
  pillar_enc: unsupported,
  mock: flag
    .default(false)
    .describe('Report every state as successful without running it, to see the order of the run.'),
};
export type Request = Arguments<typeof REQUEST>;

export type Environments = Partial<Pick<Request, 'saltenv' | 'pillarenv' | 'pillar'>>;

export function refusal(problems: readonly Problem[]): Outcome {
  return new Outcome([...new Set(problems.map(describeProblem))], COMPILE_ERROR);
}

/** The context of one request: its environments and pillar are fixed here, once. */
export function narrow(context: Context, request: Environments): Context {
  const asked = {
    saltenv: request.saltenv,
    pillarenv: request.pillarenv,
    override: request.pillar,
  };
  const { saltenv, pillarenv } = resolveRequest(asked, context.config);
  return {
    ...context,
    config: { ...context.config, saltenv, pillarenv },
    opts: new Dict(context.opts).set('saltenv', saltenv).set('pillarenv', pillarenv),
    saltenv: saltenv ?? 'base',
    pillar: context.pillar.pinned(asked),
  };
}

/** As in Salt, `test: True` in the config, grains or pillar makes dry runs the default. */
export async function isDry(
  { config, grains, pillar }: Context,
  request: Partial<Pick<Request, 'test' | 'pillar'>>,
): Promise<boolean> {
  if (request.test !== undefined || config.test) return request.test ?? true;
  const inPillar = request.pillar?.has('test') ? undefined : (await pillar.current()).get('test');
  return ((await grains.current()).get('test') ?? inPillar) === true;
}

/** A module may have failed only for a while, as at boot before the network, so it is tried again. */
async function lastingGrainFaults({ grains, pillar }: Context): Promise<string[]> {
  if (grainFaults(await grains.current()).length === 0) return [];
  const faults = grainFaults(await grains.refresh());
  // Whatever uses the pillar next reports its faults.
  if (faults.length === 0) await pillar.refresh().catch(() => {});
  return faults;
}

/** Answers a request that compiles states, unless grains are missing or the pillar is broken. */
export async function answer(
  outer: Context,
  request: Request,
  work: (context: Context) => Promise<Value | Outcome>,
): Promise<Value | Outcome> {
  const faults = request.force ? [] : await lastingGrainFaults(outer);
  if (faults.length > 0) return refusal([NO_GRAINS, ...faults].map((message) => ({ message })));
  // A state may have the grains collected again.
  const grains = (request.force ? evenIfIncomplete : completeOnly)(outer.grains);
  const pillar = request.force ? outer.pillar.evenIfBroken() : outer.pillar;
  const context = narrow({ ...outer, grains, pillar }, request);
  try {
    await context.pillar.current();
  } catch (error) {
    if (!(error instanceof BrokenPillar)) throw error;
    return new Outcome([BROKEN_PILLAR, ...error.errors], PILLAR_ERROR);
  }
  const test = await isDry(context, request);
  context.opts.set('test', test);
  const { state_events = context.config.state_events } = request;
  const showChanges = request.show_changes ?? context.showChanges;
  return work({ ...context, showChanges, config: { ...context.config, test, state_events } });
}

/** Does `work` as the host's one state run, under the name `fun`. */
export async function exclusively(
  context: Context,
  fun: string,
  request: Request,
  work: () => Promise<Value | Outcome>,
): Promise<Value | Outcome> {
  const queue = request.queue ?? queueChoice.safeParse(context.config.state_queue).data ?? false;
  try {
    if (typeof queue === 'number' && queue > 0)
      return await inBoundedQueue(context, fun, queue, work);
    const otherwise = request.concurrent ? 'ignore' : 'refuse';
    return await asOnlyRun(context, fun, queue ? 'wait' : otherwise, work);
  } catch (error) {
    if (error instanceof Busy) return refusal([error]);
    throw error;
  }
}

/** The globs of SLS names and state functions that `state.disable` has turned off. */
export async function disabledPatterns({ grains }: Context): Promise<string[]> {
  return [(await grains.current()).get(DISABLED_GRAIN) ?? []].flat().map(str);
}

function disabledBy(patterns: readonly string[], { module, fun }: LowState): string | undefined {
  const pattern = patterns.find((each) => matchesGlob(each, `${module}.${fun}`));
  if (pattern === undefined) return undefined;
  return `The state function "${module}.${fun}" is currently disabled by "${pattern}", to re-enable, run state.enable ${pattern}.`;
}

const isNoteworthy = ([, state]: [Value, Value]): boolean =>
  state instanceof Dict && (state.get('result') !== true || truthy(state.get('changes') ?? null));

/** Compiles and runs declarations with the minion's own states. */
export async function applyHigh(
  context: Context,
  request: Request,
  high: High,
  limits: Pick<CompileOptions, 'exclude' | 'only'> = {},
): Promise<Outcome> {
  const { config } = context;
  // What a broken file would have declared is missing, and errors about that would only mislead.
  if (high.problems.length > 0) return refusal(high.problems);
  const compiled = await compile(high, {
    ...limits,
    registry: context.states,
    strict: config.state_strict_args,
  });
  if (compiled.problems.length > 0) return refusal(compiled.problems);
  if (limits.only !== undefined && compiled.schedule.steps.length === 0) {
    throw new BrineError(`No matches for ID '${limits.only}' within saltenv '${context.saltenv}'`);
  }
  const disabled = await disabledPatterns(context);
  const { results, failed } = await runStates(compiled, context, {
    dry: config.test,
    mock: request.mock,
    failhard: request.failhard ?? config.failhard,
    // The states of a run within a run are part of the outer state's result.
    onResult: (tag, result) =>
      context.caller === 'operator' && context.job.checkpoint?.(tag, result),
    forbids: (state) => disabledBy(disabled, state),
  });
  const shown = request.terse ? new Dict([...results].filter(isNoteworthy)) : results;
  return new Outcome(shown, failed ? STATE_FAILED : 0);
}
