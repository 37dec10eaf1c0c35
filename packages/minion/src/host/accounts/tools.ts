import { BrineError } from '@brine/common/errors/error.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import type { Context } from '../../define/context.ts';
import { Outcome } from '../../define/define-function.ts';

/** Runs one of shadow's tools on an account. */
export async function runTool(
  program: string,
  flags: readonly string[],
  name: string,
): Promise<void> {
  await runChecked([requireProgram(program), ...flags, '--', name]);
}

/** The flags whose value is true, and the options that have a value. */
export function flagsFor(
  options: Readonly<Record<string, string | number | boolean | undefined>>,
): string[] {
  return Object.entries(options).flatMap(([flag, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? [flag] : [flag, String(value)];
  });
}

/** Why `work` failed, or undefined if it did not. */
export async function faultOf(work: Promise<unknown>): Promise<string | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof BrineError) return error.message;
    throw error;
  }
}

/** Salt's account functions answer True or False, so the reason for a failure goes to the log. */
export async function succeeded({ log }: Context, work: Promise<unknown>): Promise<Outcome> {
  const fault = await faultOf(work);
  if (fault !== undefined) log.error(fault);
  return new Outcome(fault === undefined, Number(fault !== undefined));
}
