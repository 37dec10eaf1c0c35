import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from './context.ts';

/** A value together with the job's return code, which is otherwise 0. */
export class Outcome {
  constructor(
    readonly value: Value,
    readonly retcode: number,
  ) {}
}

export interface FunctionSpec<P extends Parameters> {
  /** One or two sentences, for `sys.doc` and the reference. */
  readonly summary: string;
  readonly args: P;
  /**
   * `pure`: the answer follows from the arguments, grains, pillar, config and trees, on any host.
   * `reads-host` and `changes-host`: it depends on, or alters, the host that runs it.
   */
  readonly effect: 'pure' | 'reads-host' | 'changes-host';
  /** For a function that reads the host: the grain that holds the same answer. */
  readonly grain?: string;
  /** A daemon runs it in a child process, since it can keep the processor busy for long. */
  readonly heavy?: boolean;
  /** It does not wait behind other jobs for a worker, since it is how they are seen or ended. */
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
