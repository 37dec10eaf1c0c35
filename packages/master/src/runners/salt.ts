import { callOf } from '@brine/common/cli/arguments.ts';
import { returnerNames } from '@brine/common/config/returners.ts';
import { positive } from '@brine/common/config/shared.ts';
import { returnToOf } from '@brine/common/protocol/return-to.ts';
import {
  otherKeywords,
  restArguments,
  unsupported,
} from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { sendJob } from '../client/send-job.ts';
import { defineRunner } from './define.ts';
import { callHere } from './orchestration/on-master.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Call execution functions from the master: on its own host, or on minions.',
  example: `
brine-run salt.cmd grains.get os
brine-run salt.execute 'web*' test.echo arg='[hello]'`,
};

export const cmd = defineRunner({
  summary:
    "Call an execution function on the master's host, and return its value. The host needs no minion.",
  args: {
    fun: scalarText.describe('The function to call, such as `grains.get`.'),
    args: restArguments.describe('The positional arguments of the function.'),
    with_pillar: flag
      .default(false)
      .describe(
        "Compile the pillar that the top file gives the master's id. Otherwise the function sees an empty pillar.",
      ),
    kwargs: otherKeywords.describe('The keyword arguments of the function.'),
  },
  effect: 'changes',
  run: ({ fun, args, kwargs, with_pillar }, context) =>
    callHere(context, { fun, args, kwargs }, { withPillar: with_pillar }),
});

export const execute = defineRunner({
  summary:
    "Call an execution function on the minions that match. It returns each minion's value, or False if the minion did not return.",
  args: {
    tgt: scalarText
      .or(oneOrMany(scalarText))
      .describe('The minions to send the job to, such as `web*`.'),
    fun: scalarText.describe('The function to call, such as `test.ping`.'),
    arg: takes(
      'list',
      oneOrMany(anyValue)
        .default([])
        .describe(
          'The positional arguments of the function. An item such as `key=value` is a keyword argument.',
        ),
    ),
    timeout: positive
      .optional()
      .describe(
        "How many seconds a minion has to take the job. Without it, the master's setting `timeout` applies.",
      ),
    tgt_type: scalarText
      .default('glob')
      .describe('How to read `tgt`, such as `glob`, `list`, `grain` or `compound`.'),
    ret: returnerNames.describe('Have each minion also give its return to these returners.'),
    jid: unsupported,
    kwarg: mapping.optional().describe('The keyword arguments of the function.'),
  },
  differences: [
    'The exit code is 1 if a minion fails or does not return, or if none matches. Salt exits with 0.',
  ],
  effect: 'changes',
  async run({ tgt, tgt_type, fun, arg, kwarg = new Dict(), timeout, ret }, context) {
    const value = new Dict();
    let retcode = 0;
    const call = callOf(fun, arg, kwarg);
    const job = { target: tgt, targetType: tgt_type, timeout, call, returnTo: returnToOf(ret) };
    await sendJob(context, job, {
      answer(answer) {
        value.set(answer.id, answer.returned && answer.value);
        if (answer.retcode !== 0) retcode = 1;
      },
    });
    if (value.size === 0) context.log.error('No minions matched the target.');
    return { value, retcode: retcode || Number(value.size === 0) };
  },
});
