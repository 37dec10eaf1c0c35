import { positive } from '@brine/common/config/shared.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { questionArguments, questionOf } from '@brine/common/mine/question.ts';
import { anyValue, flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { mineOf } from '../services/mine/mine.ts';
import { defineRunner } from './define.ts';
import { targeting } from './targeting.ts';

export const get = defineRunner({
  summary: 'Entries of the mine by minion, or for several functions by function and then minion.',
  args: questionArguments,
  effect: 'reads-minion-data',
  async run(args, { store, config, log, reader }) {
    const { data, warnings } = await mineOf(store, config.nodegroups).get(questionOf(args), reader);
    for (const warning of warnings) warnOnce(log, warning);
    return { stored: data };
  },
});

export const update = defineRunner({
  summary: 'Have the minions that match run `mine.update`. One that does not return has False.',
  args: {
    ...targeting,
    clear: flag.default(false),
    mine_functions: anyValue.optional(),
    timeout: positive.optional(),
  },
  effect: 'changes',
  async run({ clear, mine_functions, ...whom }, context) {
    const { execute } = await import('./salt.ts');
    const call = { fun: 'mine.update', arg: [], kwarg: dict({ clear, mine_functions }) };
    return execute.run({ ...whom, ...call }, context);
  },
});
