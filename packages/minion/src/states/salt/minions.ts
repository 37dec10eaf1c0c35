import * as z from 'zod';
import type { Call } from '@brine/common/cli/arguments.ts';
import { count, positive } from '@brine/common/config/shared.ts';
import { linesOf } from '@brine/common/output/nested.ts';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { StateContext } from '../../define/define-state.ts';
import type { FleetAnswer, FleetEnd } from '../../define/fleet.ts';
import { names } from '../../engine/name-lists.ts';
import { begin } from './step.ts';

/** The arguments of a step that sends minions a job. */
export const TO_MINIONS = {
  name: scalarText,
  tgt: scalarText.or(z.array(scalarText)),
  tgt_type: scalarText.default('glob'),
  expect_minions: z.preprocess((value) => value ?? true, flag).default(true),
  fail_minions: names.default([]),
  timeout: positive.optional(),
  batch: scalarText.optional(),
  subset: count.optional(),
  failhard: flag.optional(),
  expr_form: unsupported,
  ssh: unsupported,
  roster: unsupported,
  ret: unsupported,
  ret_config: unsupported,
  ret_kwargs: unsupported,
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
  const end = await fleet.run(job, (answer) => {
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
