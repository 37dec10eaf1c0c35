import type { Call } from '@brine/common/cli/arguments.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { decodeStored } from '@brine/common/mine/answer.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Value } from '@brine/common/values/value.ts';
import { masterId, onMaster, type CallRunner } from '@brine/minion/context/embed.ts';
import type { RunnerContext } from '../define.ts';
import { runnerForTemplates, runWithin } from '../run.ts';
import { openFleet } from './fleet.ts';

export interface MasterResult {
  /** The master's id as a minion. */
  readonly id: string;
  readonly value: Value;
  readonly retcode: number;
}

/** Calls an execution function in this process, where `salt` states and runners are at hand. */
export async function callHere(
  context: RunnerContext,
  call: Call,
  { withPillar = true, announceAs = context.within?.[0] ?? context.jid } = {},
): Promise<MasterResult> {
  const { callOnMaster } = await onMaster();
  const { loaded, config, log, jid, printer } = context;
  const open = openFleet(context, announceAs);
  const { fleet, signal } = open;
  const progress = (text: string): void => printer?.status.show(text);

  const read = runnerForTemplates(context, context.principal.user);
  const runner: CallRunner = async (fun, args, kwargs, pillarGrains) => {
    if (pillarGrains) return decodeStored(await read({ fun, args, kwargs }));
    const { value, gaveValue } = await runWithin(context, { fun, args, kwargs });
    if (!gaveValue) throw new BrineError(str(value));
    return value;
  };

  try {
    const run = { loaded, log, jid, fleet, signal, progress, runner, withPillar };
    const { value, retcode } = await callOnMaster(run, call);
    return { id: await masterId(config), value, retcode: Number(retcode !== 0) };
  } finally {
    open.close();
    printer?.status.clear();
  }
}
