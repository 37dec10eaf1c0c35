import { positive } from '@brine/common/config/shared.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { questionArguments, questionOf } from '@brine/common/mine/question.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { mineOf } from '../services/mine/mine.ts';
import { defineRunner } from './define.ts';
import { targeting } from './targeting.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and refresh the mine, where the master keeps what some functions returned on each minion.',
  example: `
brine-run mine.get 'web*' network.ip_addrs
brine-run mine.update '*'`,
  guide: 'mine.md#on-the-master',
};

export const get = defineRunner({
  summary:
    'Return an entry of the mine for each minion that matches, as `{id: value}`. For several names it returns `{name: {id: value}}`.',
  args: questionArguments,
  differences: [
    "An operator or a reactor file sees every entry, and a pillar file sees what `allow_tgt` lets its minion see. Salt checks `allow_tgt` against the master's id.",
  ],
  effect: 'reads-minion-data',
  async run(args, { store, config, log, reader }) {
    const { data, warnings } = await mineOf(store, config.nodegroups).get(questionOf(args), reader);
    for (const warning of warnings) warnOnce(log, warning);
    return { stored: data };
  },
});

export const update = defineRunner({
  summary:
    "Have the minions that match run their mine functions now. It returns each minion's answer, or False if the minion did not return.",
  args: {
    ...targeting,
    clear: flag.default(false).describe("Also remove each minion's other entries."),
    mine_functions: takes(
      'mapping, or a list of names',
      anyValue
        .optional()
        .describe(
          "Functions to run in place of those in each minion's config and pillar, written like the setting `mine_functions`.",
        ),
    ),
    timeout: positive
      .optional()
      .describe(
        "How many seconds a minion has to take the job. Without it, the master's setting `timeout` applies.",
      ),
  },
  differences: ['`clear` and `mine_functions` reach the minions. Salt drops them.'],
  effect: 'changes',
  async run({ clear, mine_functions, ...whom }, context) {
    const { execute } = await import('./salt.ts');
    const call = { fun: 'mine.update', arg: [], kwarg: dict({ clear, mine_functions }) };
    return execute.run({ ...whom, ...call, ret: [] }, context);
  },
});
