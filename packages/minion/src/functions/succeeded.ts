import { failureOf } from '@brine/common/errors/error.ts';
import type { Context } from '../define/context.ts';
import { Outcome } from '../define/define-function.ts';

/** Many of Salt's functions answer True or False, so the reason for a failure goes to the log. */
export async function succeeded({ log }: Context, work: Promise<unknown>): Promise<Outcome> {
  const fault = await failureOf(work);
  if (fault !== undefined) log.error(fault);
  return new Outcome(fault === undefined, Number(fault !== undefined));
}
