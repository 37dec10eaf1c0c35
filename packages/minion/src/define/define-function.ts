import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import type { Described } from '@brine/common/registry/describe.ts';
import type { AnswerTraits } from '@brine/common/template/scope.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from './context.ts';

/** A value together with the job's return code, which is otherwise 0. */
export class Outcome {
  constructor(
    readonly value: Value,
    readonly retcode: number,
  ) {}
}

/**
 * How the rest of Brine treats a function. A module may export, as `traits`, those that hold for all
 * of its functions, so read them with the registry's `traitsOf`.
 */
export interface FunctionTraits<P extends Parameters = Parameters> extends AnswerTraits {
  /**
   * It can change the host, but is also how a tree's own state looks at one, so a dry run may call it.
   * `asks`: it runs a program or queries a server. `caches`: it fills a cache. `scratch`: it makes a
   * temporary file, and gives its path.
   */
  readonly probe?: 'asks' | 'caches' | 'scratch';
  /** For a `probe`: whether this call does more than look, which stops a dry run. */
  acts?(args: Arguments<P>): boolean;
  /** It changes the minion's own data, which outlasts a compile, so pillar may not call it. */
  readonly changesMinion?: boolean;
  /** It reads the fleet's data and not one host's, so pillar may call it without a warning. */
  readonly readsFleet?: boolean;
  /** It rewrites files, so a `module.run` of it takes turns with parallel states. */
  readonly editsFiles?: boolean;
  /**
   * It writes grains, by itself or by the states that it applies. The master follows an operator's
   * job of it, in order to approve those grains for pillar.
   */
  readonly setsGrains?: 'itself' | 'by-states';
}

export interface FunctionSpec<P extends Parameters> extends Described, FunctionTraits<P> {
  readonly args: P;
  /**
   * `pure`: the answer follows from the arguments, grains, pillar, config and trees, on any host.
   * `reads-host` and `changes-host`: it depends on, or alters, the host that runs it.
   */
  readonly effect: 'pure' | 'reads-host' | 'changes-host';
  /** For a function that reads the host: the grain that holds the same answer. */
  readonly grain?: string;
  /** It can keep the processor busy for long, so a daemon runs it in a worker. */
  readonly heavy?: boolean;
  /** It lists or ends jobs, so it does not wait behind them for a worker. */
  readonly urgent?: boolean;
  /** The format that suits its result. */
  readonly output?: 'highstate' | 'findings';
  run(args: Arguments<P>, context: Context): Value | Outcome | Promise<Value | Outcome>;
}

export interface FunctionDefinition extends FunctionSpec<Parameters> {
  readonly kind: 'function';
}

/** Declares an execution function. A module exports it under the function's name. */
export function defineFunction<P extends Parameters>(spec: FunctionSpec<P>): FunctionDefinition {
  return { kind: 'function', ...spec };
}
