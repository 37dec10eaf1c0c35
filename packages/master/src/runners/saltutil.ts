import * as z from 'zod';
import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { onMaster } from '@brine/minion/context/embed.ts';
import { defineRunner, type RunnerDefinition } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Fetch the state tree's custom modules for the master's own use, as in pillar and orchestrations. The master also does this by itself.",
  example: `
brine-run saltutil.sync_all`,
  guide: 'extensions.md',
  differences: [
    "Modules come from the environment `base` alone, and the master also fetches them by itself. Salt's runners take any `saltenv`.",
  ],
};

/** The keys of Salt's `sync_all`, which scripts look up. */
const SALT_KINDS = `clouds modules states grains renderers returners output proxymodules runners
  wheel engines thorium queues pillar utils sdb cache fileserver tops tokens serializers executors
  roster`.split(/\s+/);

const KINDS = ['modules', 'states', 'grains', 'pillar', 'returners', 'tops'] as const;

const args = {
  saltenv: z
    .literal('base', "the master's own modules come from base alone")
    .default('base')
    .describe('The environment to fetch from. The master uses no other.'),
  extmod_whitelist: unsupported,
  extmod_blacklist: unsupported,
};

const syncing = (kind: (typeof KINDS)[number]): RunnerDefinition =>
  defineRunner({
    summary: `Fetch the custom modules in the state tree's folder \`_${kind}\` for the master, and return the names of the new and changed ones.`,
    args,
    effect: 'changes',
    run: async (_, { config, log }) => ({
      value: await (await onMaster()).syncOnMaster(config, log, kind),
    }),
  });

export const sync_modules = syncing('modules');
export const sync_states = syncing('states');
export const sync_grains = syncing('grains');
export const sync_returners = syncing('returners');
export const sync_pillar = syncing('pillar');
export const sync_tops = syncing('tops');

export const sync_all = defineRunner({
  summary:
    'Fetch all the custom modules in the state tree for the master, and return the names of the new and changed ones, by kind.',
  args,
  effect: 'changes',
  async run(_, { config, log }) {
    const { syncOnMaster } = await onMaster();
    const value = new Dict(SALT_KINDS.map((kind): [string, Value] => [kind, []]));
    for (const kind of KINDS) value.set(kind, await syncOnMaster(config, log, kind));
    return { value };
  },
});
