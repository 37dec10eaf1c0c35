import { callOf } from '@brine/common/cli/arguments.ts';
import { positive } from '@brine/common/config/shared.ts';
import {
  otherKeywords,
  restArguments,
  unsupported,
} from '@brine/common/registry/bind-arguments.ts';
import { anyValue, flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { sendJob } from '../client/send-job.ts';
import { defineRunner } from './define.ts';
import { callHere } from './orchestration/on-master.ts';

export const cmd = defineRunner({
  summary: "Call an execution function on the master's host. It has no pillar unless asked.",
  args: {
    fun: scalarText,
    args: restArguments,
    with_pillar: flag.default(false),
    kwargs: otherKeywords,
  },
  effect: 'changes',
  run: ({ fun, args, kwargs, with_pillar }, context) =>
    callHere(context, { fun, args, kwargs }, { withPillar: with_pillar }),
});

export const execute = defineRunner({
  summary: 'Call a function on the minions that match. One that does not return has False.',
  args: {
    tgt: scalarText.or(oneOrMany(scalarText)),
    fun: scalarText,
    arg: oneOrMany(anyValue).default([]),
    timeout: positive.optional(),
    tgt_type: scalarText.default('glob'),
    ret: unsupported,
    jid: unsupported,
    kwarg: mapping.optional(),
  },
  effect: 'changes',
  async run({ tgt, tgt_type, fun, arg, kwarg = new Dict(), timeout }, context) {
    const value = new Dict();
    let retcode = 0;
    const call = callOf(fun, arg, kwarg);
    const job = { target: tgt, targetType: tgt_type, timeout, call };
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
