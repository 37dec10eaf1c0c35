import type { Printer } from '@brine/common/cli/printer.ts';
import type { Format } from '@brine/common/output/format.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import type { Described } from '@brine/common/registry/describe.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Effect } from '../access/gate.ts';
import type { Reader } from '../minions/candidates.ts';
import type { LocalParts } from '../operations/local.ts';

/** A runner runs in `brine-run`, on the master's host, and works with the master down if it can. */
export interface RunnerContext extends LocalParts {
  readonly jid: string;
  /** The jids of the runs that this one is part of, the outermost first. */
  readonly within?: readonly string[];
  /** The minion whose pillar calls the runner, if one does. */
  readonly reader?: Reader | undefined;
  /** For a runner that prints as it goes. Absent unless an operator ran this very runner. */
  readonly printer?: Printer;
  /** For a run that nobody waits for, which is then kept as a job. It is told once that is stored. */
  readonly onKept?: () => void;
}

export interface RunnerResult {
  /** Absent when the runner has printed all that it has to say. */
  readonly value?: Value;
  /** In place of `value`: an encoded `Stored`, which the master passes to a template unread. */
  readonly stored?: Uint8Array;
  /** The exit code. */
  readonly retcode?: number;
  /** The format that suits the value. */
  readonly out?: Format;
}

export interface RunnerSpec<P extends Parameters> extends Described {
  readonly args: P;
  readonly effect: Effect;
  /** Whether its result is stored, for `jobs.lookup_jid`. */
  readonly kept?: boolean;
  /** Its second argument is `saltenv`, which an orchestration that calls it sets to its own. */
  readonly inheritsSaltenv?: boolean;
  run(args: Arguments<P>, context: RunnerContext): Promise<RunnerResult>;
}

export interface RunnerDefinition extends RunnerSpec<Parameters> {
  readonly kind: 'runner';
}

/** Declares a function of `brine-run`. A module exports it under the function's name. */
export function defineRunner<P extends Parameters>(spec: RunnerSpec<P>): RunnerDefinition {
  return { kind: 'runner', ...spec };
}
