// The one way in which a state's own code is run, whoever calls it.
import { Limiter } from '@brine/common/async/limiter.ts';
import { BrineError, isExpected, messageOf, stackOf } from '@brine/common/errors/error.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { Applied, Plan, StateContext, StateDefinition } from '../../define/define-state.ts';
import { aliasesOf, pathLocks } from './path-locks.ts';
import { failure, type StateResult } from './result.ts';

/** A state whose arguments are bound, and whose requisites and guards allow it. */
export interface Action {
  /** Such as `file.managed`. */
  readonly name: string;
  readonly definition: StateDefinition;
  readonly args: Arguments<Parameters>;
  readonly dry: boolean;
  /** Gives the watched states that changed, as `module: ID`. Absent when none did. */
  readonly triggers?: (() => string[]) | undefined;
  /** It runs for `listen`, so only its watch action is wanted. */
  readonly listener?: boolean | undefined;
}

/** A state that throws fails alone. */
export function failureFrom(error: unknown, { log }: Context): StateResult {
  if (isExpected(error)) return failure(messageOf(error));
  log.debug(stackOf(error));
  return failure(`An exception occurred in this state: ${messageOf(error)}`);
}

async function carryOut(plan: Plan, dry: boolean, { job, tree }: Context): Promise<StateResult> {
  if (plan.kind === 'settled') {
    // On the master's own host, a state may write into the state tree.
    if (!dry && plan.changes.size > 0) tree.refresh?.();
    const comment = (dry ? plan.would : undefined) ?? plan.comment;
    return { result: plan.result, changes: plan.changes, comment };
  }
  job.beforeChange?.();
  if (dry) {
    const foreseen = await plan.predict?.();
    const expected = plan.fails ? false : null;
    const { result = expected, changes = plan.changes, comment = plan.would } = foreseen ?? {};
    return { result, changes, comment, jid: foreseen?.jid, cosmetic: plan.cosmetic };
  }
  try {
    const applied: Applied = (await plan.apply()) ?? {};
    const { result = true, changes = plan.changes, comment = plan.did, jid } = applied;
    return { result, changes, comment, jid, cosmetic: plan.cosmetic };
  } finally {
    tree.refresh?.();
  }
}

async function watch(action: Action, context: StateContext): Promise<StateResult> {
  const { name, definition, args, dry, triggers = () => [] } = action;
  if (!definition.onWatch) throw new BrineError(`${name} has no action to take for listen`);
  return carryOut(await definition.onWatch(args, context, triggers), dry, context);
}

async function planAndWatch(action: Action, context: StateContext): Promise<StateResult> {
  const { definition, args, dry, triggers } = action;
  if (action.listener) return watch(action, context);
  const plan = await definition.plan(args, context);
  const own = await carryOut(plan, dry, context);
  const idle = own.result === true && own.changes.size === 0;
  const follows = plan.kind === 'change' && plan.thenWatch;
  // As in Salt, the watch action's result replaces a pending one that predicts no changes.
  const vague = own.result === null && own.changes.size === 0;
  const watches = plan.kind === 'settled' || plan.blind ? idle : follows || vague;
  if (!watches || own.result === false || !triggers || !definition.onWatch) return own;
  const watched = await watch(action, context).catch((error) => failureFrom(error, context));
  // A watch action with nothing to do does not make a pending state clean.
  if (vague && watched.result === true && watched.changes.size === 0) return own;
  if (idle || !follows) return watched;
  return {
    result: watched.result && own.result,
    changes: new Dict([...own.changes, ...watched.changes]),
    comment: `${own.comment}\n${watched.comment}`,
  };
}

/** Plans and acts, while no parallel state holds the same locks. A fault is in the result. */
export async function act(action: Action, context: StateContext): Promise<StateResult> {
  const locks = context.shared.get(pathLocks);
  try {
    if (!(locks instanceof Limiter)) return await planAndWatch(action, context);
    const { name, definition, args } = action;
    const traits = definition.locks ? definition : await context.states.traitsOf(name);
    const paths = (await traits.locks?.(args, context)) ?? ['/'];
    return await locks.runInOrder(paths.flatMap(aliasesOf), () => planAndWatch(action, context));
  } catch (error) {
    return failureFrom(error, context);
  }
}
