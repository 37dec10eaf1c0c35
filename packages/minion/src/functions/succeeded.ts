import { failureOf } from '@brine/common/errors/error.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, Outcome, type FunctionDefinition } from '../define/define-function.ts';

/** Many of Salt's functions answer True or False, so the reason for a failure goes to the log. */
export async function succeeded({ log }: Context, work: Promise<unknown>): Promise<Outcome> {
  const fault = await failureOf(work);
  if (fault !== undefined) log.error(fault);
  return new Outcome(fault === undefined, Number(fault !== undefined));
}

/** A function that does `work` on the host, and answers whether that succeeded. */
export const action = <P extends Parameters>(
  summary: string,
  args: P,
  work: (args: Arguments<P>, context: Context) => Promise<unknown>,
): FunctionDefinition =>
  defineFunction({
    summary,
    args,
    effect: 'changes-host',
    run: (given, context) => succeeded(context, work(given, context)),
  });
