import { dict } from '@brine/common/values/value.ts';
import { countByStage } from '../reactor/queries.ts';
import { reactorRules } from '../reactor/rules.ts';
import { defineRunner } from './define.ts';

export const list = defineRunner({
  summary: 'The tags that the config has reactor files for.',
  args: {},
  effect: 'reads',
  run: async (_, { config }) => ({
    value: reactorRules(config).map(([tag, files]) => dict({ [tag]: files })),
  }),
});

export const status = defineRunner({
  summary: 'How many events wait to be rendered, and how many reactions are waiting and running.',
  args: {},
  effect: 'reads',
  async run(_, { store }) {
    const counts = await countByStage(store.db);
    const waiting = (counts.get('job') ?? 0) + (counts.get('runner') ?? 0);
    const [events = 0, running = 0] = [counts.get('event'), counts.get('started')];
    return { value: dict({ events, waiting, running }) };
  },
});
