import { MissingProgram, runChecked } from '@brine/common/process/run.ts';
import { which } from '@brine/common/process/which.ts';

const TIME_LIMIT_MS = 60_000;

/** What `ip` prints. Callers keep to the words that iproute2 and BusyBox share. */
export async function ip(...args: string[]): Promise<string> {
  const program = which('ip');
  if (!program) throw new MissingProgram("there is no program 'ip'; install iproute2");
  return runChecked([program, ...args], { signal: AbortSignal.timeout(TIME_LIMIT_MS) });
}
