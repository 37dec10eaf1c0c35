import type { MinionConfig } from '@brine/common/config/minion.ts';
import type { Log } from '@brine/common/log/log.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Link } from '../../host/network/interfaces.ts';

/** Grains by name. One that is undefined is not set. */
export type Found = Readonly<Record<string, Value | undefined>>;

export interface CollectorInput {
  readonly id: string;
  readonly config: MinionConfig;
  readonly log: Log;
  /** Read once for all the collectors. */
  links(): Promise<Link[]>;
}

export type Collector = (input: CollectorInput) => Found | Promise<Found>;

const PROGRAM_SECONDS = 5;

/** What a program prints, trimmed; undefined if it is not installed or exits with an error. */
export async function ask(program: string, ...args: string[]): Promise<string | undefined> {
  const path = which(program);
  if (!path) return undefined;
  const signal = AbortSignal.timeout(PROGRAM_SECONDS * 1000);
  const { code, stdout, aborted } = await runProcess([path, ...args], { signal });
  if (aborted) throw new BrineError(`${program} gave no answer in ${PROGRAM_SECONDS} s`);
  return code === 0 ? stdout.toString().trim() : undefined;
}
