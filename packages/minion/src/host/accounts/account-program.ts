import { runProgram } from '../program.ts';

/** No abort signal: killing one of these programs would leave the account files locked. */
export const OUTSIDE_JOB = { environment: process.env };

/** Runs a program of shadow-utils or libuser, such as `useradd`, on an account. */
export async function runAccountProgram(
  program: string,
  flags: readonly string[],
  name: string,
): Promise<void> {
  await runProgram(OUTSIDE_JOB, [program, ...flags, '--', name]);
}
