import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { printable } from '@brine/common/text/printable.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { diffOfTexts } from '@brine/minion/context/embed.ts';
import { sendJob } from '../client/send-job.ts';
import { defineRunner, type RunnerContext } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Run a function on many minions, and group the minions that give the same answer.',
  example: `
brine-run survey.hash '*' pkg.version openssl
brine-run survey.diff 'web*' file.read /etc/hosts`,
  differences: [
    'The exit code is 1 if a minion fails or does not return, or if none matches. Salt exits with 0.',
  ],
};

const ARGS = {
  tgt: scalarText.describe('The minions to ask, such as `web*` or `G@os:Debian`.'),
  fun: scalarText.describe('The function to call, such as `pkg.version`.'),
  args: restArguments.describe('The positional arguments of the function.'),
  survey_sort: z
    .enum(['down', 'up'])
    .default('down')
    .describe('`down` puts the largest group first, and `up` the smallest.'),
  tgt_type: scalarText
    .default('compound')
    .describe('How to read `tgt`, such as `compound`, `pcre` or `list`.'),
  kwargs: otherKeywords.describe('The keyword arguments of the function.'),
};

/** The minions that gave one answer. */
type Pool = { readonly pool: string[]; readonly result: string };

async function survey(
  { tgt, fun, args, kwargs, tgt_type, survey_sort }: Arguments<typeof ARGS>,
  context: RunnerContext,
): Promise<{ pools: Pool[]; retcode: number }> {
  const byResult = new Map<string, string[]>();
  let retcode = 0;
  const job = { target: tgt, targetType: tgt_type, call: { fun, args, kwargs } };
  await sendJob(context, job, {
    answer(answer) {
      remembered(byResult, str(answer.value), () => []).push(answer.id);
      if (answer.retcode !== 0) retcode = 1;
    },
  });
  if (byResult.size === 0) throw new BrineError('No minions matched the target.');
  const direction = survey_sort === 'up' ? 1 : -1;
  const pools = Array.from(byResult, ([result, ids]) => ({ pool: ids.sort(compareText), result }));
  pools.sort(
    ({ pool: a }, { pool: b }) =>
      direction * (a.length - b.length) || compareText(a[0] ?? '', b[0] ?? ''),
  );
  return { pools, retcode };
}

export const hash = defineRunner({
  summary:
    'Return a list of the different answers. Each has its text as `result`, and the minions that gave it as `pool`.',
  args: ARGS,
  effect: 'changes',
  async run(args, context) {
    const { pools, retcode } = await survey(args, context);
    return { value: pools.map(dict), retcode };
  },
});

const ended = (text: string): string => (text.endsWith('\n') ? text : `${text}\n`);

export const diff = defineRunner({
  summary:
    "Print the first group's answer, and a diff from it to that of each other group. It returns the same list as `survey.hash`.",
  args: ARGS,
  effect: 'changes',
  async run(args, context) {
    const { pools, retcode } = await survey(args, context);
    const { printer } = context;
    const [first] = pools;
    if (printer && first) {
      for (const { pool, result } of pools) {
        const names: [string, string] = [first.pool[0] ?? '', pool[0] ?? ''];
        const shown =
          pool === first.pool
            ? ended(result)
            : await diffOfTexts(ended(first.result), ended(result), names);
        printer.remark(printable(`Pool of ${pool.length}: ${pool.join(', ')}\n${shown}`));
      }
    }
    return { value: pools.map(dict), retcode };
  },
});
