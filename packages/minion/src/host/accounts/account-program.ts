import { runProgram } from '../program.ts';

/** Stopping a job does not kill these programs, which would leave the account files locked. */
export const OUTSIDE_JOB = { environment: process.env };

/** Runs one of shadow's programs on an account. */
export async function runAccountProgram(
  program: string,
  flags: readonly string[],
  name: string,
): Promise<void> {
  await runProgram(OUTSIDE_JOB, [program, ...flags, '--', name]);
}
