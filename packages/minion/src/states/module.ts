import { BrineError } from '@brine/common/errors/error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import { otherKeywords, roleOf, unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import type { FunctionDefinition } from '../define/define-function.ts';
import { change, defineState, failed, unchanged } from '../define/define-state.ts';
import type { Applied, Plan, StateContext } from '../define/define-state.ts';
import { splitArguments } from '../define/split-arguments.ts';
import { droppedSafeguard } from '../engine/compile/safeguards.ts';
import { GUARD_OPTIONS } from '../engine/keywords.ts';
import { currentUser } from '../host/accounts/lookup.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Call execution functions from a state run, for work that no state covers.',
  example: `
publish addresses:
  module.run:
    - mine.send:
        - network.ip_addrs
        - cidr: 10.0.0.0/8`,
  differences: [
    'When functions are given as keys, one that returns `result: False` fails the state. A nested state run that does not compile fails it too. Salt reports success for both.',
    'In a dry run, the states that follow a pending `module.run` by `watch` or `onchanges` are shown as pending. Salt shows them as having nothing to do.',
  ],
};

const ARGS = {
  name: scalarText.describe(
    'The function to call, such as `mine.update`. It is ignored if any other key of the state has a dot, and so names a function.',
  ),
  returner: unsupported,
  kwargs: otherKeywords.describe(
    "Either functions as keys, each with a list of its arguments, or the arguments of the function `name`. To call a function twice, add a suffix to its key, as in `test.echo:2`. With `name`, write the function's own `name`, `names`, `fun`, `state` or `saltenv` with the prefix `m_`.",
  ),
};

interface Call {
  readonly fun: string;
  readonly definition: FunctionDefinition;
  readonly args: Value[];
  readonly kwargs: Dict;
}

function holdsFailure(value: Value): boolean {
  if (!(value instanceof Dict)) return false;
  return value.get('result') === false || [...value.values()].some(holdsFailure);
}

/** Functions have no one way to say that they failed. These are the ways that Salt knows. */
function showsSuccess(value: Value): boolean {
  if (!(value instanceof Dict)) return value !== false;
  if ((value.get('retcode') ?? 0) !== 0) return false;
  return value.get('result') === true || !holdsFailure(value);
}

async function perform(
  { fun, definition, args, kwargs }: Call,
  context: StateContext,
): Promise<{ value: Value; succeeded: boolean }> {
  const runas = context.declaration.get('runas') ?? null;
  if (runas !== null && !kwargs.has('runas')) {
    if (Object.hasOwn(definition.args, 'runas')) kwargs.set('runas', runas);
    else if (definition.effect === 'changes-host' && runas !== (await currentUser())?.name) {
      throw new BrineError(`${fun} cannot run as another user, so remove runas`);
    }
  }
  const { value, retcode } = await invoke(context, fun, args, kwargs);
  // A state run that fails to compile returns a list, which would count as success.
  const failedRun = definition.output === 'highstate' && retcode !== 0;
  return { value: deepCopy(value), succeeded: showsSuccess(value) && !failedRun };
}

function warnUnused(key: string, owner: string, known: string[], context: StateContext): void {
  if (GUARD_OPTIONS.includes(key)) return;
  context.warn(`'${key}' is not an argument of ${owner}${didYouMean(key, known)}`);
}

/** The older form mixes the function's arguments with the state's, so some need the prefix `m_`. */
function callByName(
  fun: string,
  definition: FunctionDefinition,
  given: Dict,
  context: StateContext,
): Call {
  const call: Call = { fun, definition, args: [], kwargs: new Dict() };
  const parameters = Object.keys(definition.args);
  const takesRest = Object.values(definition.args).some((schema) => roleOf(schema) === 'rest');
  for (const [written, value] of given) {
    const key = str(written).replace(/^m_(?=(name|names|fun|state|saltenv)$)/, '');
    const schema = parameters.includes(key) ? definition.args[key] : undefined;
    if (roleOf(schema) === 'rest' || (!schema && key === 'args' && takesRest)) {
      call.args.push(...[value].flat());
    } else if ((roleOf(schema) === 'keywords' || key === 'kwargs') && value instanceof Dict) {
      for (const [name, item] of value) call.kwargs.set(name, item);
    } else if (schema) call.kwargs.set(key, value);
    else {
      // `perform` handles `runas`.
      const why =
        key === 'runas' ? undefined : droppedSafeguard(key, given, definition.args, false);
      if (why !== undefined) throw new BrineError(`'${key}' is not an argument of ${fun}${why}`);
      warnUnused(key, fun, parameters, context);
    }
  }
  const saltenv = context.declaration.get('saltenv');
  if (saltenv && parameters.includes('saltenv') && !call.kwargs.has('saltenv')) {
    call.kwargs.set('saltenv', saltenv);
  }
  return call.args.length > 0 ? withLeadingPositionals(call) : call;
}

/** The parameters before the rest arguments must be given by position as well. */
function withLeadingPositionals(call: Call): Call {
  const parameters = Object.entries(call.definition.args);
  const rest = parameters.findIndex(([, schema]) => roleOf(schema) === 'rest');
  const leading = parameters.slice(0, rest).map(([key]) => {
    const value = call.kwargs.get(key) ?? null;
    call.kwargs.delete(key);
    return value;
  });
  return { ...call, args: [...leading, ...call.args] };
}

async function planByName(fun: string, given: Dict, context: StateContext): Promise<Plan> {
  const definition = await context.functions.get(fun);
  if (!definition) return failed(`Module function ${fun} is not available`);
  const call = callByName(fun, definition, given, context);
  const would = `Module function ${fun} is set to execute`;
  return change(new Dict(), { would, did: `Module function ${fun} executed` }, async () => {
    try {
      const { value, succeeded } = await perform(call, context);
      return { result: succeeded, changes: dict({ ret: value }) };
    } catch (error) {
      if (!(error instanceof BrineError)) throw error;
      const comment = `Module function ${fun} threw an exception. Exception: ${error.message}`;
      return { result: false, comment };
    }
  });
}

async function performAll(
  calls: ReadonlyMap<string, Call>,
  context: StateContext,
): Promise<Applied> {
  const changes = new Dict();
  const failures: string[] = [];
  const successes: string[] = [];
  for (const [key, call] of calls) {
    try {
      const { value, succeeded } = await perform(call, context);
      const said = (otherwise: string): string =>
        str(value instanceof Dict ? (value.get('comment') ?? otherwise) : value);
      if (succeeded) {
        changes.set(key, value);
        successes.push(`${key}: ${said('Success')}`);
      } else failures.push(`'${key}'${value ? ' failed' : ''}: ${said('(error message N/A)')}`);
    } catch (error) {
      if (!(error instanceof BrineError)) throw error;
      failures.push(`'${key}' failed: ${error.message}`);
    }
  }
  return {
    result: failures.length === 0,
    changes,
    comment: [...failures, ...successes].join(', '),
  };
}

/** The newer form has a key for each function. `test.echo:2` calls the same one again. */
async function planByKeys(given: Dict, context: StateContext): Promise<Plan> {
  const calls = new Map<string, Call>();
  const missing: string[] = [];
  for (const [written, value] of given) {
    const key = str(written);
    const fun = key.split(':', 1)[0] ?? '';
    const definition = await context.functions.get(fun);
    if (definition) calls.set(key, { fun, definition, ...splitArguments(value) });
    else if (fun.includes('.')) missing.push(fun);
    else warnUnused(key, 'module.run', [], context);
  }
  if (missing.length > 0) return failed(`Unavailable function: ${missing.join(', ')}.`);
  const would = `Function ${Array.from(calls.values(), ({ fun }) => fun).join(', ')} to be executed.`;
  return change(new Dict(), { would, did: '' }, () => performAll(calls, context));
}

function planCalls({ name, kwargs }: Arguments<typeof ARGS>, context: StateContext): Promise<Plan> {
  const byKeys = [...kwargs.keys()].some((key) => str(key).includes('.'));
  return byKeys ? planByKeys(kwargs, context) : planByName(name, kwargs, context);
}

async function check(args: Arguments<typeof ARGS>, context: StateContext): Promise<void> {
  const plan = await planCalls(args, context);
  if (plan.kind === 'settled') throw new BrineError(plan.comment);
}

function calledBy(declaration: Dict): string[] {
  const keys = Array.from(declaration.keys(), str).filter((key) => key.includes('.'));
  return keys.length > 0 ? keys : [str(declaration.get('name') ?? '')];
}

async function locks(
  { name, kwargs }: Arguments<typeof ARGS>,
  { functions }: StateContext,
): Promise<string[]> {
  const called = calledBy(new Dict(kwargs).set('name', name));
  const traits = await Promise.all(called.map((fun) => functions.traitsOf(fun)));
  return traits.some(({ editsFiles }) => editsFiles) ? ['/'] : [];
}

export const run = defineState({
  summary:
    'Call execution functions in every run, and report their results as changes. A function fails the state if it raises an error, returns False, or returns a mapping with `result: False` or a `retcode` other than 0. A dry run calls nothing.',
  args: ARGS,
  locks,
  calls: calledBy,
  plan: planCalls,
  onWatch: planCalls,
  check,
});

export const wait = defineState({
  summary:
    'Call execution functions as `module.run` does, but only when a state that this one watches has changed.',
  args: ARGS,
  locks,
  plan: () => unchanged(''),
  onWatch: planCalls,
  check,
});

export { wait as watch };
