import { formatPlace } from '@brine/common/errors/source-error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import {
  BadArguments,
  bindArguments,
  type Arguments,
  type Parameters,
} from '@brine/common/registry/bind-arguments.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, truthy } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { StateContext, StateDefinition } from '../../define/define-state.ts';
import { redacted } from '../../host/network/web-address.ts';
import { NO_FUNCTION, showLow, type LowState } from '../compile/low.ts';
import { indentationHint } from '../compile/misplaced.ts';
import { GLOBAL_ARGUMENTS } from '../keywords.ts';
import { act, failureFrom } from './act.ts';
import { checkGuards, checkOutcome } from './guards.ts';
import type { RunOptions } from './options.ts';
import { failure, type StateResult } from './result.ts';
import { announceRetry, withRetry } from './retry.ts';
import { fillSlots } from './slots.ts';
import { sendsEventToMaster } from './state-events.ts';

/** What the states of one run have in common. */
export interface RunState extends Pick<StateContext, 'declarations' | 'shared'> {
  readonly context: Context;
  readonly mock?: boolean;
}

export interface Task {
  readonly state: LowState;
  readonly options: RunOptions;
  readonly dry: boolean;
  /** The watched states that changed, a list for each reference. */
  readonly triggers: readonly (readonly LowState[])[];
  /** It runs for `listen`, so only its watch action is wanted. */
  readonly listener?: boolean;
}

/** Global arguments that Brine accepts but has nothing to do for. */
const NO_EFFECT = ['aggregate'];

const shown = new WeakMap<LowState, Dict>();

/** A state as other states see it. It is the same mapping each time, so a state can tell its own. */
export const declarationOf = (state: LowState): Dict =>
  remembered(shown, state, () => showLow(state));

/** The context of a state that is looked at by itself, as in a check. Its warnings are dropped. */
export const outsideRun = (
  context: Context,
  declaration: Dict,
  declarations: readonly Dict[] = [declaration],
): StateContext => ({ ...context, declaration, declarations, shared: new Map(), warn: () => {} });

/** What the engine does not take itself. A copy, since `names` and YAML aliases share their values. */
export function ownArguments(
  state: Pick<LowState, 'args'>,
  { args: declared }: StateDefinition,
): Dict {
  const own = new Dict();
  state.args.forEach((value, key) => {
    const text = str(key);
    if (Object.hasOwn(declared, text) || !(GLOBAL_ARGUMENTS.has(text) || text.startsWith('__')))
      own.set(key, deepCopy(value));
  });
  return own;
}

const hidesName = ({ state }: Task): boolean => state.args.get('output_loglevel') === 'quiet';
const isQuiet = (task: Task): boolean => task.options.no_log || hidesName(task);

/** A state in the log. Its name is often its command, and its ID may be its name. */
function labelOf(task: Task): string {
  const { name, module, fun, place } = task.state;
  return `[${hidesName(task) ? 'quiet' : redacted(name)}] (${module}.${fun}, ${formatPlace(place)})`;
}

function verdictOf({ result, changes, skippedBy }: StateResult): string {
  if (result === null) return 'pending';
  return !result ? 'failed' : skippedBy ? 'skipped' : changes.size > 0 ? 'changed' : 'unchanged';
}

/** One state's guards, plan, action and checks. */
class Execution {
  readonly warnings: string[] = [];
  readonly #context: StateContext;
  readonly #function: string;

  constructor(
    { context, declarations, shared }: RunState,
    private readonly task: Task,
    private readonly definition: StateDefinition,
  ) {
    const { state, options } = task;
    this.#function = `${state.module}.${state.fun}`;
    this.#context = {
      ...context,
      saltenv: options.saltenv ?? state.saltenv,
      caller: 'tree',
      log: isQuiet(task) ? { ...context.log, trace: undefined } : context.log,
      readOnly: task.dry && definition.untrusted,
      reportsToMaster: context.reportsToMaster || sendsEventToMaster(state, context),
      declaration: declarationOf(state),
      declarations,
      shared,
      warn: (message) => void this.warnings.push(message),
    };
  }

  #declares(key: string): boolean {
    return Object.hasOwn(this.definition.args, key);
  }

  #bind(given: Dict): Arguments<Parameters> {
    const { args: parameters } = this.definition;
    try {
      const { values, ineffective } = bindArguments(parameters, [], given);
      const idle = NO_EFFECT.filter((key) => truthy(this.task.state.args.get(key) ?? null));
      for (const key of [...ineffective, ...idle]) {
        warnOnce(this.#context.log, `${this.#function}: ${key} has no effect in Brine`);
      }
      return values;
    } catch (error) {
      if (!(error instanceof BadArguments)) throw error;
      const [missing] =
        Object.entries(parameters).find(
          ([key, schema]) => !given.has(key) && !schema.safeParse(undefined).success,
        ) ?? [];
      throw new BadArguments(
        missing === undefined
          ? `Passed invalid arguments to ${this.#function}: ${error.message}`
          : `Missing parameter ${missing} for state ${this.#function}\n`,
      );
    }
  }

  async #act(args: Arguments<Parameters>): Promise<StateResult> {
    const { umask } = this.task.options;
    const sets = umask !== undefined && !this.#declares('umask');
    const before = sets ? process.umask(umask) : undefined;
    const { definition, task } = this;
    const { dry, listener } = task;
    const changed = (): string[] => task.triggers.flat().map((s) => `${s.module}: ${s.id}`);
    const triggers = task.triggers.length > 0 ? changed : undefined;
    try {
      return await act(
        { name: this.#function, definition, args, dry, listener, triggers },
        this.#context,
      );
    } finally {
      if (before !== undefined) process.umask(before);
    }
  }

  async #attempt(): Promise<StateResult> {
    const { state, dry } = this.task;
    let outcome = await checkGuards(state, { ...this.#context, dry });
    if (!outcome) {
      const given = await fillSlots(ownArguments(state, this.definition), this.#context);
      outcome = { ...(await this.#act(this.#bind(given))), name: given.get('name') };
    }
    return this.#declares('check_cmd') ? outcome : checkOutcome(state, outcome, this.#context);
  }

  async run(): Promise<StateResult> {
    const { retry } = this.task.options;
    if (!retry) return this.#attempt();
    if (this.task.dry) return announceRetry(await this.#attempt(), retry);
    const attempt = (): Promise<StateResult> => {
      // What it waits for may be a file of the state tree.
      this.#context.tree.refresh?.();
      return this.#attempt();
    };
    return withRetry(retry, attempt, this.#context.signal);
  }
}

async function notFound({ module, fun, sls }: LowState, { states }: Context): Promise<StateResult> {
  if (fun === NO_FUNCTION) {
    return failure(
      `No function declared in state '${module}' in SLS '${sls}'${indentationHint(module)}`,
    );
  }
  const name = `${module}.${fun}`;
  const reason = await states.explainMissing(name);
  return failure(`State '${name}' was not found in SLS '${sls}'\nReason: ${reason}\n`);
}

/** Runs a state that its requisites allow. Whatever goes wrong is in the result. */
export async function execute(runState: RunState, task: Task): Promise<StateResult> {
  const { state } = task;
  const definition = await runState.context.states.get(`${state.module}.${state.fun}`);
  if (!definition) return notFound(state, runState.context);
  if (runState.mock) return { result: true, changes: new Dict(), comment: 'Not called, mocked' };
  const execution = new Execution(runState, task, definition);
  const { log } = runState.context;
  const started = performance.now();
  log.verbose?.(`Running state ${labelOf(task)}`);
  const outcome = await execution.run().catch((error) => failureFrom(error, runState.context));
  log.verbose?.(
    `Completed state ${labelOf(task)}: ${verdictOf(outcome)} after ${Math.round(performance.now() - started)} ms`,
  );
  return { ...outcome, warnings: execution.warnings };
}
