import { positive } from '@brine/common/config/shared.ts';
import { anyValue, flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineRunner } from './define.ts';
import { asRunner, READ_ONLY, targeting } from './read-only.ts';

export const get = asRunner(READ_ONLY['mine.get']);

export const update = defineRunner({
  summary: 'Have the minions that match run `mine.update`. One that does not return has False.',
  args: {
    ...targeting,
    clear: flag.default(false),
    mine_functions: anyValue.optional(),
    timeout: positive.optional(),
  },
  async run({ clear, mine_functions, ...whom }, context) {
    const { execute } = await import('./salt.ts');
    const call = { fun: 'mine.update', arg: [], kwarg: dict({ clear, mine_functions }) };
    return execute.run({ ...whom, ...call }, context);
  },
});
