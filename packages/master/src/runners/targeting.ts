import { warnOnce } from '@brine/common/log/log.ts';
import { targetArgument } from '@brine/common/mine/question.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { UNJUDGED } from '../client/answers.ts';
import { resolveTarget } from '../minions/resolve-target.ts';
import type { RunnerContext } from './define.ts';

export const targeting = {
  tgt: targetArgument.describe('The minions to select, such as `web*`.'),
  tgt_type: scalarText
    .default('glob')
    .describe('How to read `tgt`, such as `glob`, `list`, `grain` or `compound`.'),
};

/** The accepted minions that match, in order. Those that cannot be judged draw a warning. */
export async function targeted(
  { tgt, tgt_type }: Arguments<typeof targeting>,
  context: RunnerContext,
): Promise<string[]> {
  const { log, reader } = context;
  const target = { target: tgt, targetType: tgt_type };
  const { minions, unjudged } = await resolveTarget(context, target, { reader });
  if (unjudged.length > 0)
    warnOnce(log, `'${String(tgt)}' leaves out ${someOf(unjudged)}, as ${UNJUDGED}`);
  return minions;
}
