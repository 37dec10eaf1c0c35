import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { callOf, parseCalls, typedArgument, type Call } from '@brine/common/cli/arguments.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { keepSecrets, secretsField } from '@brine/common/log/secrets.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import { jid as jidSchema, type Return } from '@brine/common/protocol/job.ts';
import { MAX_PEER_TIMEOUT_MS } from '@brine/common/protocol/peers.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { TARGET_TYPES } from '@brine/common/targeting/target-types.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, numeric, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context, MasterRequests } from '../define/context.ts';
import { defineFunction, Outcome } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Run a function on other minions, or a runner on the master, as far as the master's `peer` and `peer_run` allow.",
  example: `
brine-call publish.publish 'db*' network.ip_addrs
brine-call publish.runner manage.up`,
  guide: 'peers.md',
  differences: [
    'A request that the master refuses, or that has no master to go to, is an error. Salt returns an empty mapping.',
  ],
};

const arg = anyValue
  .optional()
  .describe('One argument, or a list of them. Text such as `key=value` is a keyword.');

const publication = {
  tgt: z.union([scalarText, z.array(scalarText)]).describe('The minions to run the function on.'),
  fun: scalarText.describe('The function, or several with commas between them.'),
  arg,
  tgt_type: z.enum(TARGET_TYPES).default('glob').describe('What kind of target `tgt` is.'),
  returner: unsupported,
  timeout: numeric
    .pipe(
      z
        .number()
        .positive()
        .max(MAX_PEER_TIMEOUT_MS / 1000),
    )
    .default(5)
    .describe('How many seconds to wait for returns. A job that has started goes on after that.'),
};

function masterOf({ master }: Context): MasterRequests {
  if (!master) throw new BrineError('a minion with no master cannot publish');
  return master;
}

/** Text is read as on a command line, so `'[a, b]'` is two arguments. */
function wordsOf(given: Value = null): Value[] {
  const typed = typeof given === 'string' ? typedArgument(given) : given;
  if (typed === null) return [];
  if (!Array.isArray(typed)) return [typed];
  return typed.map((word) => (typeof word === 'string' ? typedArgument(word) : word));
}

/** With several functions, each item of `arg` holds the words of one. */
function callsOf(fun: string, given: Value | undefined): Call[] {
  const words = wordsOf(given);
  if (!fun.includes(',')) return [callOf(fun, words, new Dict())];
  return parseCalls(fun, []).map((call, at) =>
    callOf(call.fun, wordsOf(str(words[at] ?? '').match(/\S+/g) ?? []), new Dict()),
  );
}

const originOf = (
  context: Context,
  calls: readonly Call[],
): { token: string; jid: string | null; secrets?: string[] } => ({
  token: randomUUID(),
  jid: jidSchema.safeParse(context.jid).data ?? null,
  ...secretsField(calls.flatMap(({ args, kwargs }) => [args, kwargs])),
});

/** The job fails unless some minion matched, and each that did has succeeded. */
async function publishAs(
  show: (returned: Return) => Value,
  args: Arguments<typeof publication>,
  context: Context,
): Promise<Outcome> {
  const master = masterOf(context);
  const calls = callsOf(args.fun, args.arg);
  const timeoutMs = Math.ceil(args.timeout * 1000);
  const request = { calls, target: args.tgt, targetType: args.tgt_type, timeoutMs };
  const { jid, minions } = await master.ask('peerPublish', {
    ...request,
    ...originOf(context, calls),
  });
  if (jid === null) {
    context.log.warn(`no minion matches the target of ${args.fun}`);
    return new Outcome(new Dict(), 1);
  }
  const returns = await master.ask('peerReturns', { jid, timeoutMs });
  const values = new Dict();
  for (const returned of returns.sort((a, b) => compareText(a.id, b.id))) {
    keepSecrets(returned.secrets ?? []);
    values.set(returned.id, show(returned));
  }
  const silent = minions.filter((id) => !values.has(id));
  if (silent.length > 0) context.log.warn(`${someOf(silent)} did not return job ${jid} in time`);
  const failed = silent.length > 0 || returns.some(({ retcode }) => retcode !== 0);
  return new Outcome(values, Number(failed));
}

const differences = [
  'If no minion matches, or one fails or does not return in time, the value is the same as in Salt but the exit status is 1.',
];

export const publish = defineFunction({
  summary: "Run a function on other minions, and return each one's value by its id.",
  args: { ...publication, via_master: unsupported },
  differences,
  effect: 'changes-host',
  run: (args, context) => publishAs(({ value }) => decode(value), args, context),
});

export const full_data = defineFunction({
  summary: "Like `publish.publish`, but give each minion's `ret`, `retcode`, `success` and `out`.",
  args: publication,
  differences,
  effect: 'changes-host',
  run: (args, context) =>
    publishAs(
      ({ value, retcode, success, out }) => dict({ ret: decode(value), retcode, success, out }),
      args,
      context,
    ),
});

export const runner = defineFunction({
  summary: 'Run a runner on the master, wait for it to end, and return its value.',
  args: { fun: scalarText.describe('The runner, such as `manage.up`.'), arg, timeout: noEffect },
  effect: 'changes-host',
  async run(args, context) {
    const call = callOf(args.fun, wordsOf(args.arg), new Dict());
    const answer = await masterOf(context).ask('peerRun', { call, ...originOf(context, [call]) });
    keepSecrets(answer.secrets ?? []);
    return new Outcome(decode(answer.value), answer.retcode);
  },
});
