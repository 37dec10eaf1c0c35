import { BrineError } from '@brine/common/errors/error.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { livingMasters, minionsOf } from '../../cluster/queries.ts';
import { defineRunner } from '../define.ts';
import { moveStore } from './move.ts';

export const move = defineRunner({
  summary:
    "Move this host's SQLite store to the empty PostgreSQL database that `database_url` names, and give the rows of each table. The master must be stopped.",
  args: {},
  effect: 'changes',
  run: async (_, { config, store }) => ({ value: new Dict(await moveStore(config, store)) }),
});

export const masters = defineRunner({
  summary: 'The masters that are running on this PostgreSQL store, and how many minions each has.',
  args: {},
  effect: 'reads',
  async run(_, { config, store }) {
    if (!config.database_url) throw new BrineError('without database_url there is one master');
    const value = [];
    for (const { id, host, release } of await livingMasters(store.db))
      value.push(dict({ host, release, minions: (await minionsOf(store.db, id)).length }));
    return { value };
  },
});
