import { reactorRules } from '@brine/common/config/reactor-rules.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { dict } from '@brine/common/values/value.ts';
import { countByStage } from '../reactor/queries.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Inspect the reactor, which starts jobs and runners in answer to events.',
  example: `
brine-run reactor.list
brine-run reactor.status`,
  guide: 'events.md#the-reactor',
};

export const list = defineRunner({
  summary:
    'Return each tag of the setting `reactor` with its reactor files, as the config on disk has them.',
  args: {},
  effect: 'reads',
  run: async (_, { config }) => ({
    value: reactorRules(config).map(([tag, files]) => dict({ [tag]: files })),
  }),
});

export const status = defineRunner({
  summary:
    'Return three counts: the `events` whose reactor files are yet to be rendered, the reactions that are `waiting` to start, and those that are `running`.',
  args: {},
  effect: 'reads',
  async run(_, { store }) {
    const counts = await countByStage(store.db);
    const waiting = (counts.get('job') ?? 0) + (counts.get('runner') ?? 0);
    const [events = 0, running = 0] = [counts.get('event'), counts.get('started')];
    return { value: dict({ events, waiting, running }) };
  },
});
