import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { livingMasters, minionsOf } from '../../cluster/queries.ts';
import { defineRunner } from '../define.ts';
import { moveStore } from './move.ts';

export const moduleDoc: ModuleDoc = {
  summary: "Manage the store, the database in which the master keeps keys, jobs and minions' data.",
  example: `
brine-run store.masters`,
  guide: 'masters.md',
};

export const move = defineRunner({
  summary:
    "Copy this host's SQLite store into the empty PostgreSQL database that the setting `database_url` names, and add `.moved` to the SQLite file's name. Stop the master first. It returns the number of rows copied for each table.",
  args: {},
  effect: 'changes',
  run: async (_, { config, store }) => ({ value: new Dict(await moveStore(config, store)) }),
});

export const masters = defineRunner({
  summary:
    'Return the running masters that share this PostgreSQL store, each with its host, release and number of minions. It fails if `database_url` is not set.',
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
