import type { Call } from '@brine/common/cli/arguments.ts';
import { BrineError, isExpected, messageOf, stackOf } from '@brine/common/errors/error.ts';
import { masked, maskedValue } from '@brine/common/log/secrets.ts';
import { decodeStored } from '@brine/common/mine/answer.ts';
import { noteActivity } from '@brine/common/process/activity.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { bindCall } from '@brine/common/registry/bind-call.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { passGate } from '../access/gate.ts';
import { REACTOR, type Principal } from '../access/principal.ts';
import { MasterClient } from '../client/master-client.ts';
import type { RunOutcome } from '../operations/launch-runner.ts';
import type { LocalParts } from '../operations/local.ts';
import type { TemplateRunner } from '../render/pool.ts';
import { builtInRunners, wheelFunctions } from './built-in.ts';
import type { RunnerContext, RunnerDefinition, RunnerResult } from './define.ts';

const MAX_NESTING = 16;
/** Many runners work without the master, and one that hangs must not hold them up for long. */
const ANNOUNCE_TIMEOUT_MS = 2000;
/** The master decodes an event, and holds it for each listener. */
const MAX_RETURN_BYTES = 8 * 2 ** 20;
const TOO_LARGE = `The value is left out, as it is over ${MAX_RETURN_BYTES} bytes.`;
const WHEEL = 'wheel.';

/** Emits an event if the master is up. A run never fails because it is not. */
export async function announce(
  { master, log }: RunnerContext,
  tag: string,
  data: Dict,
): Promise<void> {
  try {
    const event = { tag, data: mapping.parse(maskedValue(data)) };
    await master.ask('emit', [event], { timeoutMs: ANNOUNCE_TIMEOUT_MS });
  } catch (error) {
    log[error instanceof Unreachable ? 'debug' : 'warn'](`no event ${tag}: ${messageOf(error)}`);
  }
}

export function findRunner(name: string): Promise<RunnerDefinition> {
  return name.startsWith(WHEEL)
    ? wheelFunctions.require(name.slice(WHEEL.length))
    : builtInRunners.require(name);
}

/** Finds a runner, checks its arguments, and passes the gate. */
async function admit(
  context: RunnerContext,
  { fun, args, kwargs }: Call,
): Promise<{ runner: RunnerDefinition; values: Arguments<Parameters> }> {
  const runner = await findRunner(fun);
  const values = bindCall(fun, runner.args, args, kwargs, context.log);
  await passGate(context, context.principal, {
    operation: 'runner',
    effect: runner.effect,
    subjects: [fun],
  });
  return { runner, values };
}

/** Answers the `saltutil.runner` of pillar and reactor files. Such a call fires no events. */
export function runnerForTemplates(
  parts: Pick<LocalParts, 'loaded' | 'config' | 'log' | 'store'>,
  user = REACTOR.user,
): TemplateRunner {
  return async (call, reader) => {
    const principal: Principal = { user: reader?.id ?? user, via: 'template' };
    const context = {
      ...parts,
      principal,
      master: new MasterClient(parts.config, principal),
      jid: '',
      reader,
    };
    const { runner, values } = await admit(context, call);
    const { stored, value = null } = await runner.run(values, context);
    return stored ?? encode(encode(value));
  };
}

/** Runs a runner in this process, as the run `context.jid`. What it throws is passed on. */
export async function runRunner(context: RunnerContext, call: Call): Promise<RunnerResult> {
  const { jid } = context;
  const { user } = context.principal;
  const { args, kwargs } = call;
  const { runner, values } = await admit(context, call);
  const isWheel = call.fun.startsWith(WHEEL);
  const fun = isWheel ? call.fun : `runner.${call.fun}`;
  const tag = `salt/${isWheel ? 'wheel' : 'run'}/${jid}`;
  const heading = dict({ fun, jid, user, fun_args: kwargs.size > 0 ? [...args, kwargs] : args });
  const keep =
    runner.kept || context.onKept
      ? await (
          await import('./kept-run.ts')
        ).keepRun(context, { ...call, fun }, runner.kept ? 'highstate' : 'nested')
      : undefined;
  context.onKept?.();
  await announce(context, `${tag}/new`, heading);

  async function end({ value = null, retcode = 0 }: RunnerResult): Promise<void> {
    const ending = new Dict(heading).set('return', value).set('success', retcode === 0);
    await keep?.(runner.kept ? ending : mapping.parse(maskedValue(ending)), retcode);
    if (encode(value).length > MAX_RETURN_BYTES) ending.set('return', TOO_LARGE);
    await announce(context, `${tag}/ret`, ending);
  }
  const forget = noteActivity(() => [`run ${jid}: ${fun}`]);
  const result = await runner
    .run(values, context)
    .then(({ stored, ...rest }) => (stored ? { ...rest, value: decodeStored(stored) } : rest))
    .finally(forget)
    .catch(async (error) => {
      await end({ value: masked(messageOf(error)), retcode: 1 });
      throw error;
    });
  await end(result);
  return result;
}

type Unattended = RunOutcome & { readonly gaveValue: boolean };

/** `runRunner` where nobody is watching: an error takes the place of the value. */
export async function runUnattended(context: RunnerContext, call: Call): Promise<Unattended> {
  const { jid, log, within = [] } = context;
  try {
    if (within.length > MAX_NESTING)
      throw new BrineError(`runners are nested over ${MAX_NESTING} deep`);
    const { value = null, retcode = 0 } = await runRunner(context, call);
    return { jid, value, retcode, gaveValue: true };
  } catch (error) {
    if (!isExpected(error)) log.error(stackOf(error));
    return { jid, value: masked(messageOf(error)), retcode: 1, gaveValue: false };
  }
}

/** Runs a runner for another one. */
export function runWithin(outer: RunnerContext, call: Call): Promise<Unattended> {
  const within = [...(outer.within ?? []), outer.jid];
  return runUnattended(
    { ...outer, printer: undefined, onKept: undefined, jid: newJid(), within },
    call,
  );
}
