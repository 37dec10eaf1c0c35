import type { Call } from '@brine/common/cli/arguments.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';

export interface FleetJob {
  readonly target: string | string[];
  readonly targetType: string;
  readonly call: Call;
  /** How many seconds a minion has to take the job. */
  readonly timeout?: number;
  readonly subset?: number;
  readonly batch?: string;
  /** Whether the first failure in a batch keeps the job from the minions that are left. */
  readonly failhard?: boolean;
  readonly returnTo?: ReturnTo;
}

export interface FleetAnswer {
  readonly id: string;
  /** Without a return, why there is none. */
  readonly value: Value;
  readonly retcode: number;
  readonly returned: boolean;
}

export interface FleetEnd {
  /** Absent when nothing matched. For batches it is the rollout's id. */
  readonly jid?: string;
  /** Why the batches were cut short, if they were. */
  readonly stopped?: string;
}

export interface RunnerAnswer {
  readonly jid: string;
  readonly value: Value;
  readonly retcode: number;
}

/** What the master does for the steps of an orchestration. */
export interface Fleet {
  /** Tells of each minion that the job is for, once. */
  run(job: FleetJob, onAnswer: (answer: FleetAnswer) => void): Promise<FleetEnd>;
  /** Throws if there is no such runner. */
  requireRunner(name: string): Promise<{ readonly inheritsSaltenv?: boolean }>;
  /** A wheel function is the runner `wheel.NAME`. */
  runner(call: Call): Promise<RunnerAnswer>;
  /** Publishes what a step is about to do. */
  announce(step: Dict): Promise<void>;
  /**
   * Resolves once every later event whose tag matches will be heard, until the orchestration ends.
   * `lost` rejects when that no longer holds.
   */
  listen(glob: string, onEvent: (data: Dict) => void): Promise<{ readonly lost: Promise<never> }>;
}
