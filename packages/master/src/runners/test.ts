import { setTimeout as wait } from 'node:timers/promises';
import { otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { numeric } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Runners that change nothing, for trying out arguments, schedules and reactions.',
  example: `
brine-run test.arg 010 ports='[80, 443]'`,
};

export const arg = defineRunner({
  summary: 'Return the arguments as they arrived, to see how they were read.',
  args: {
    args: restArguments.describe('Positional arguments to try, which the answer has under `args`.'),
    kwargs: otherKeywords.describe(
      'Keyword arguments to try, which the answer has under `kwargs`.',
    ),
  },
  effect: 'reads',
  run: async ({ args, kwargs }) => ({ value: dict({ args, kwargs }) }),
});

export const sleep = defineRunner({
  summary: 'Wait, and then return True.',
  args: { s_time: numeric.default(10).describe('How long to wait, in seconds.') },
  effect: 'reads',
  async run({ s_time }) {
    await wait(s_time * 1000);
    return { value: true };
  },
});
