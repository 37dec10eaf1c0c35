import { existsSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, dict, truthy, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { StateContext } from '../../define/define-state.ts';
import { commandOptions, type CommandOptions } from '../../host/command-options.ts';
import { runCommand } from '../../host/command.ts';
import { redacted } from '../../host/network/web-address.ts';
import type { LowState } from '../compile/low.ts';
import { GUARD_OPTIONS } from '../keywords.ts';
import type { StateResult } from './result.ts';
import { fillSlots } from './slots.ts';

type Guard = 'onlyif' | 'unless';
/** `decides`: the state would run on this guard's answer alone, so it must have one. */
type GuardContext = StateContext & { readonly decides: boolean };

export const GUARD_ADVICE =
  "is no command or function call; quote a command that holds ': ', and give a call its 'fun'";

const listOf = (value: Value | undefined): Value[] =>
  [value ?? []].flat().filter((item) => item !== null);

async function shellFor(
  { args, module, fun }: LowState,
  context: StateContext,
): Promise<CommandOptions> {
  const { notForGuards = [] } = await context.states.traitsOf(`${module}.${fun}`);
  const left = [...listOf(args.get('cmd_opts_exclude')), ...notForGuards];
  const shared = GUARD_OPTIONS.filter((key) => args.has(key) && !left.includes(key));
  const given = await fillSlots(
    new Dict(shared.map((key) => [key, args.get(key) ?? null])),
    context,
  );
  return { ...bindArguments(commandOptions, [], given).values, python_shell: true };
}

async function functionHolds(entry: Dict, context: StateContext): Promise<boolean> {
  const kwargs = new Dict(await fillSlots(entry, context));
  const [fun, args, path] = ['fun', 'args', 'get_return'].map((key) => {
    const value = kwargs.get(key);
    kwargs.delete(key);
    return value;
  });
  const { value, retcode } = await invoke(context, str(fun ?? null), [args ?? []].flat(), kwargs);
  return retcode === 0 && truthy(path ? (traverse(value, path) ?? null) : value);
}

async function commandHolds(
  command: string,
  guard: Guard,
  state: LowState,
  context: GuardContext,
): Promise<boolean> {
  const options = await shellFor(state, context);
  try {
    return (await runCommand(context, command, options)).retcode === 0;
  } catch (error) {
    if (!(error instanceof BrineError) || context.signal?.aborted) throw error;
    const reason = `the ${guard} command could not start: ${error.message}`;
    // Its folder or user is missing. That answers an `onlyif`, and in a dry run they may yet be made.
    if (context.decides) throw new BrineError(reason);
    context.warn(reason);
    return false;
  }
}

/** Whether every entry of a guard holds; undefined when it has none. */
async function holds(
  guard: Guard,
  state: LowState,
  context: GuardContext,
): Promise<boolean | undefined> {
  let all: boolean | undefined;
  for (const entry of listOf(state.args.get(guard))) {
    if (typeof entry === 'string') all = await commandHolds(entry, guard, state, context);
    else if (typeof entry === 'boolean') all = entry;
    else if (entry instanceof Dict && entry.has('fun')) {
      all = await functionHolds(entry, context);
    } else {
      throw new BrineError(`${guard}: ${repr(entry)} ${GUARD_ADVICE}`);
    }
    context.log.trace?.(`The ${guard} condition ${redacted(repr(entry))} is ${all}`);
    if (all === false) break;
  }
  return all;
}

function alreadyCreated(creates: Value): [boolean, string] {
  if (![creates].flat().every((path) => existsSync(str(path)))) {
    return [false, 'Creates files not found'];
  }
  return [true, Array.isArray(creates) ? 'All files in creates exist' : `${str(creates)} exists`];
}

/** The result of a state that `onlyif`, `unless` or `creates` keeps from running. */
export async function checkGuards(
  state: LowState,
  context: StateContext & { readonly dry: boolean },
): Promise<StateResult | undefined> {
  const findings: [skips: boolean, comment: string][] = [];
  const creates = state.args.get('creates') ?? null;
  const created = creates === null ? [] : [alreadyCreated(creates)];
  for (const [, text] of created) context.log.trace?.(`The creates condition: ${text}`);
  const isSkipped = (): boolean => [...findings, ...created].some(([skips]) => skips);
  for (const guard of ['onlyif', 'unless'] as const) {
    const asked = { ...context, decides: guard === 'unless' && !context.dry && !isSkipped() };
    const held = state.args.has(guard) ? await holds(guard, state, asked) : undefined;
    if (held === undefined) continue;
    findings.push([held === (guard === 'unless'), `${guard} condition is ${held}`]);
  }
  if (!isSkipped()) return undefined;
  const comment = [...findings, ...created].map(([, text]) => text).join('\n');
  return { result: true, changes: new Dict(), comment, skippedBy: 'guard' };
}

/** Lets the `check_cmd` commands decide the result. */
export async function checkOutcome(
  { args }: LowState,
  outcome: StateResult,
  context: StateContext,
): Promise<StateResult> {
  const commands = listOf(args.get('check_cmd'));
  // A dry run has not made the change that the commands would look for.
  if (commands.length === 0 || outcome.result === null) return outcome;
  const identity = await fillSlots(dict({ runas: args.get('runas') }), context);
  const options = { ...bindArguments(commandOptions, [], identity).values, python_shell: true };
  for (const command of commands) {
    if ((await runCommand(context, str(command), options)).retcode === 0) continue;
    return { ...outcome, result: false, comment: 'check_cmd determined the state failed' };
  }
  return { ...outcome, result: true, comment: 'check_cmd determined the state succeeded' };
}
