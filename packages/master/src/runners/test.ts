import { setTimeout as wait } from 'node:timers/promises';
import { otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import { numeric } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineRunner } from './define.ts';

export const arg = defineRunner({
  summary: 'The arguments as the runner got them.',
  args: { args: restArguments, kwargs: otherKeywords },
  effect: 'reads',
  run: async ({ args, kwargs }) => ({ value: dict({ args, kwargs }) }),
});

export const sleep = defineRunner({
  summary: 'Wait for some seconds.',
  args: { s_time: numeric.default(10) },
  effect: 'reads',
  async run({ s_time }) {
    await wait(s_time * 1000);
    return { value: true };
  },
});
