import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { clearSink, summaries } from '../returners/queries.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: "See what waits in the store for the master's returners.",
  example: `
brine-run returners.backlog`,
  guide: 'returners.md',
  differences: ['Salt has no such runner, as it keeps no backlog.'],
};

export const backlog = defineRunner({
  summary:
    'Return each backlog that is not empty, with its number of items, its size in bytes, and the time of its oldest item.',
  args: {},
  effect: 'reads',
  async run(_, { store }) {
    const value = new Dict();
    for (const { sink, items, bytes, since } of await summaries(store.db))
      value.set(sink, dict({ items, bytes, since: new Date(since).toISOString() }));
    return { value };
  },
});

export const discard = defineRunner({
  summary: 'Delete a backlog, so that its returner never gets it. Return the number of items.',
  args: { name: scalarText.describe('The name of the backlog, as `returners.backlog` shows it.') },
  effect: 'changes',
  async run({ name }, { store }) {
    const value = await store.write((db) => clearSink(db, name));
    if (value === 0) throw new BrineError(`there is no backlog '${name}'; see returners.backlog`);
    return { value };
  },
});
