import * as z from 'zod';
import type { Call } from '@brine/common/cli/arguments.ts';
import { returnerNames } from '@brine/common/config/returners.ts';
import { count, positive } from '@brine/common/config/shared.ts';
import { linesOf } from '@brine/common/output/nested.ts';
import { returnToOf } from '@brine/common/protocol/return-to.ts';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { StateContext } from '../../define/define-state.ts';
import type { FleetAnswer, FleetEnd } from '../../define/fleet.ts';
import { names } from '../../engine/name-lists.ts';
import { begin } from './step.ts';

/** The arguments of a step that sends minions a job. */
export const TO_MINIONS = {
  name: scalarText.describe('A label for the step, with no other effect.'),
  tgt: scalarText
    .or(z.array(scalarText))
    .describe('The minions to send the job to, such as `web*`.'),
  tgt_type: scalarText
    .default('glob')
    .describe('How to read `tgt`, such as `glob`, `list`, `grain` or `compound`.'),
  expect_minions: z
    .preprocess((value) => value ?? true, flag)
    .default(true)
    .describe('Count a minion that does not return as failed. With False it only draws a warning.'),
  fail_minions: names
    .default([])
    .describe('The ids of minions that may fail without failing the step.'),
  timeout: positive
    .optional()
    .describe(
      "How many seconds a minion has to take the job, which may then run for any time. Without it, the master's setting `timeout` applies.",
    ),
  batch: scalarText
    .optional()
    .describe(
      'Run the job on this many minions at a time: a number, or a percentage such as `25%`.',
    ),
  subset: count
    .optional()
    .describe('Send the job to only this many of the minions that match, connected ones first.'),
  failhard: flag
    .optional()
    .describe(
      'With `batch`, start no more minions after the first failure, and fail the step. As in any state, a failed step then ends the run. Without it, the setting `failhard` applies.',
    ),
  expr_form: unsupported,
  ssh: unsupported,
  roster: unsupported,
  ret: returnerNames.describe('Have each minion also give its return to these returners.'),
  ret_config: scalarText.optional().describe("Use the returners' settings that have this prefix."),
  ret_kwargs: mapping.optional().describe("Override the returners' settings."),
};

export interface Answers extends FleetEnd {
  /** By id. The value of a minion that did not return is False. */
  readonly answers: FleetAnswer[];
}

/** Sends a step's job. `keep` may shrink each return, to save memory. */
export async function askMinions(
  context: StateContext,
  type: 'state' | 'function',
  args: Arguments<typeof TO_MINIONS>,
  call: Call,
  keep = (answer: FleetAnswer): FleetAnswer => answer,
): Promise<Answers> {
  const { name, tgt, tgt_type, expect_minions, timeout, batch, subset } = args;
  const failhard = !context.config.test && (args.failhard ?? context.config.failhard);
  const sent = { arg: call.args, kwarg: call.kwargs, timeout: context.declaration.get('timeout') };
  const terms = { tgt_type, expect_minions, batch, subset, failhard: failhard || undefined };
  const description = dict({ type, tgt, name, args: dict({ ...sent, ...terms }) });
  const fleet = await begin(context, description);

  const answers: FleetAnswer[] = [];
  const job = { target: tgt, targetType: tgt_type, call, timeout, batch, subset, failhard };
  const returnTo = returnToOf(args.ret, args.ret_config, args.ret_kwargs);
  const end = await fleet.run({ ...job, returnTo }, (answer) => {
    answers.push(answer.returned ? keep(answer) : answer);
  });
  answers.sort((a, b) => compareText(a.id, b.id));
  if (end.stopped !== undefined) context.warn(`The batches were cut short: ${end.stopped}`);
  for (const { id, value, returned } of answers) {
    if (!returned) context.warn(`${id}: ${linesOf(str(value))[0]}`);
  }
  const counted = answers.filter(({ returned }) => returned || expect_minions);
  return { ...end, answers: counted.map((one) => (one.returned ? one : { ...one, value: false })) };
}

export const idsOf = (answers: readonly FleetAnswer[]): string =>
  answers.map(({ id }) => id).join(', ');
