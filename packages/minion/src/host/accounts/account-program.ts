import { runChecked } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';

/** Runs one of shadow's programs on an account. */
export async function runAccountProgram(
  program: string,
  flags: readonly string[],
  name: string,
): Promise<void> {
  await runChecked([requireProgram(program), ...flags, '--', name]);
}
