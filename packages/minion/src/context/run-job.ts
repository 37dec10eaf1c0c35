import type { Call } from '@brine/common/cli/arguments.ts';
import { isExpected, messageOf, stackOf } from '@brine/common/errors/error.ts';
import { masked } from '@brine/common/log/secrets.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import { BadArguments } from '@brine/common/registry/bind-arguments.ts';
import { NotAvailable } from '@brine/common/registry/registry.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import { maskedRun } from '../engine/mask.ts';

export interface Result {
  readonly value: Value;
  readonly retcode: number;
  /** False when the function did not get as far as a value; `value` then says why. */
  readonly success: boolean;
  readonly out: Return['out'];
}

/** Many functions report a failure in their value, as `result: False`. */
function reportsFailure(value: Value): boolean {
  return value instanceof Dict && (value.get('result') === false || value.get('success') === false);
}

/** Runs the function of a job. What it throws is passed on. */
export async function runCall(context: Context, { fun, args, kwargs }: Call): Promise<Result> {
  const outcome = await invoke(context, fun, args, kwargs);
  const value = deepCopy(outcome.value);
  const retcode = outcome.retcode || Number(reportsFailure(value));
  const out = (await context.functions.get(fun))?.output ?? 'nested';
  return { value: out === 'highstate' ? maskedRun(value) : value, retcode, success: true, out };
}

export function failure(value: string): Result {
  return { value: masked(value), retcode: 1, success: false, out: 'nested' };
}

async function runOrExplain(context: Context, call: Call): Promise<Result> {
  try {
    return await runCall(context, call);
  } catch (error) {
    if (error instanceof NotAvailable || error instanceof BadArguments)
      return failure(error.message);
    if (isExpected(error) || context.signal?.aborted) {
      return failure(`ERROR executing '${call.fun}': ${messageOf(error)}`);
    }
    context.log.error(`job ${context.jid}: ${stackOf(error)}`);
    return failure(`The minion function caused an exception: ${messageOf(error)}`);
  }
}

/** Runs a job's functions in turn. An error takes the place of a value. */
export async function runJob(context: Context, calls: readonly Call[]): Promise<Result> {
  const all: Result[] = [];
  const values = new Dict();
  for (const [at, call] of calls.entries()) {
    const result = await runOrExplain(context, call);
    if (calls.length === 1) return result;
    all.push(result);
    // As in Salt, a name stands for its last call. An earlier one has its place in the job added.
    const isLast = at === calls.findLastIndex(({ fun }) => fun === call.fun);
    values.set(isLast ? call.fun : `${call.fun} (${at + 1})`, result.value);
  }
  return {
    value: values,
    retcode: all.find(({ retcode }) => retcode !== 0)?.retcode ?? 0,
    success: all.every(({ success }) => success),
    out: 'nested',
  };
}
