import { bindCall } from '@brine/common/api/bind-call.ts';
import type { Call } from '@brine/common/cli/arguments.ts';
import { builtInRunners } from './built-in.ts';
import type { RunnerContext, RunnerResult } from './define.ts';

/** Runs a runner in this process, as the run `context.jid`. What it throws is passed on. */
export async function runRunner(
  context: RunnerContext,
  { fun, args, kwargs }: Call,
): Promise<RunnerResult> {
  const runner = await builtInRunners.require(fun);
  return runner.run(bindCall(fun, runner.args, args, kwargs, context.log), context);
}
