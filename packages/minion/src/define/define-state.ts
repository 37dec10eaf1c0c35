import type { Link } from '@brine/common/files/link-owners.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import type { Described } from '@brine/common/registry/describe.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from './context.ts';

/** A state's context. It does not say whether the run is dry: a plan is the same either way. */
export interface StateContext extends Context {
  /** This state as compiled, with `__id__`, `__sls__`, its requisites and every argument. */
  readonly declaration: Dict;
  /** All the states of the run, in that form. */
  readonly declarations: readonly Dict[];
  /** What the states of one run leave for each other, under keys of their own choosing. */
  readonly shared: Map<unknown, unknown>;
  /** Adds to the result's `warnings`. */
  warn(message: string): void;
}

/** The actual result, where it differs from the plan. */
export interface Applied {
  readonly result?: boolean | null;
  readonly changes?: Dict;
  readonly comment?: string;
  /** The job that did the work, for a step of orchestration. */
  readonly jid?: string;
}

/** There is nothing to do, or nothing that can be done. */
export interface Settled {
  readonly kind: 'settled';
  readonly result: boolean;
  readonly changes: Dict;
  readonly comment: string;
  /** The comment of a dry run, where that differs. */
  readonly would?: string;
}

export interface Change {
  readonly kind: 'change';
  readonly changes: Dict;
  /** The comment of a dry run. */
  readonly would: string;
  /** The comment of a real run. */
  readonly did: string;
  /** Part of the work is known to fail, so a dry run fails too. A real run still does the rest. */
  readonly fails?: boolean;
  /** If a watched state changed, `onWatch` still runs after this change. */
  readonly thenWatch?: boolean;
  /** The changes are reported, but trigger no `watch`, `listen`, `onchanges` or `prereq`. */
  readonly cosmetic?: boolean;
  /** Only running it shows whether anything changes. If nothing does, `onWatch` may follow. */
  readonly blind?: boolean;
  apply(): Applied | void | Promise<Applied | void>;
  /**
   * What a dry run calls in place of `apply`, for a state that has a harmless way to find out.
   * The state stays pending unless this gives a `result`.
   */
  predict?(): Applied | Promise<Applied>;
}

export type Plan = Settled | Change;

/** `would` is the comment of a dry run, where that differs. */
export function unchanged(comment: string, would?: string): Settled {
  return { kind: 'settled', result: true, changes: new Dict(), comment, would };
}

export function failed(comment: string): Settled {
  return { kind: 'settled', result: false, changes: new Dict(), comment };
}

export function change(
  changes: Dict,
  comments: Omit<Change, 'kind' | 'changes' | 'apply'>,
  apply: Change['apply'],
): Change {
  return { kind: 'change', changes, ...comments, apply };
}

/** Like `change`, for the many states of Salt's whose dry run reports no `changes`. */
export function changeWithoutPreview(
  changes: Dict,
  comments: Pick<Change, 'would' | 'did'>,
  apply: () => Promise<unknown>,
): Change {
  return change(new Dict(), comments, () => apply().then(() => ({ changes })));
}

/**
 * How the rest of Brine treats a state. A module may export, as `traits`, those that hold for all of
 * its states, so read them with the registry's `traitsOf`.
 */
export interface StateTraits<P extends Parameters = Parameters> {
  /**
   * The files and folders that it reads and then rewrites. In a run with parallel states, those
   * whose paths overlap take turns. Without this, it may edit any file.
   */
  locks?(args: Arguments<P>, context: StateContext): readonly string[] | Promise<readonly string[]>;
  /** Its change may install what a tree's own module was lacking, so those are then loaded afresh. */
  readonly reloadsModules?: boolean;
  /** It changes what later templates see, so a check only warns of one that does not render. */
  readonly feedsTemplates?: boolean;
  /** It does nothing but write grains, so the master may run it on a copy to approve them. */
  readonly setsGrains?: boolean;
  /** For a state that does nothing but call functions: their names. */
  calls?(declaration: Dict): string[];
  /** For a state that has functions called after the run, as by a schedule: their names. */
  callsLater?(declaration: Dict): string[];
  /** The symbolic links that it asks for. The run's other states follow them, whoever owns them. */
  links?(declaration: Dict): Link[];
  /** Its arguments that `onlyif` and `unless` must not take for options of their commands. */
  readonly notForGuards?: readonly string[];
}

export interface StateSpec<P extends Parameters> extends Described, StateTraits<P> {
  readonly args: P;
  /** It is a step of orchestration, and fails anywhere else. */
  readonly orchestrates?: boolean;
  /** Its `plan` is a tree's own code, which gets a `readOnly` context in a dry run. */
  readonly untrusted?: boolean;
  /**
   * Looks at the host and says what would change. It must change nothing itself. What an earlier
   * state may yet provide (a user, a parent folder) is best left for `apply` to find missing, so
   * that a dry run predicts the real one. A thrown `BrineError` fails the state with its message.
   */
  plan(args: Arguments<P>, context: StateContext): Plan | Promise<Plan>;
  /** For `state.check`: throws what would fail on any host. It must not look at this one. */
  check?(args: Arguments<P>, context: StateContext): Promise<void>;
  /**
   * The plan when a watched state changed and `plan` found nothing to change, and for `listen`.
   * `triggers` gives the watched states that changed, as `module: ID`.
   */
  onWatch?(
    args: Arguments<P>,
    context: StateContext,
    triggers: () => string[],
  ): Plan | Promise<Plan>;
}

export interface StateDefinition extends StateSpec<Parameters> {
  readonly kind: 'state';
}

/** Declares a state. A module exports it under the state function's name. */
export function defineState<P extends Parameters>(spec: StateSpec<P>): StateDefinition {
  return { kind: 'state', ...spec };
}
