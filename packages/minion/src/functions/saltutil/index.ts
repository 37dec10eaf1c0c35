import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, otherKeywords, unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, list, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { withholdingMasks } from './withheld.ts';

export * from './cache.ts';
export * from './jobs.ts';
export * from './sync.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Manage the minion itself: refresh its pillar and grains, fetch custom modules, and list or stop its jobs.',
  example: `
brine '*' saltutil.refresh_pillar
brine '*' saltutil.sync_all
brine web1 saltutil.running`,
};

export const traits: FunctionTraits = { changesMinion: true };

export const refresh_pillar = defineFunction({
  summary:
    "Compile the minion's pillar again, and keep the result for later jobs. If pillar has errors, the call fails and the minion keeps its last good copy.",
  args: {
    wait: flag.optional().describe('Ignored, as the call always waits for the new pillar.'),
    timeout: noEffect,
    clean_cache: flag.optional().describe('Ignored, as pillar is always compiled afresh.'),
  },
  differences: ['It waits for the new pillar, and fails if that has errors. Salt returns at once.'],
  effect: 'pure',
  run: (_, { pillar }) => pillar.refresh().then(() => true),
});
export { refresh_pillar as pillar_refresh };

export const runner = defineFunction({
  summary:
    'Call a runner from a template that the master renders, and return its value. Pillar and reactor files may call only `mine.get`, `cache.grains`, `cache.pillar` and `cache.mine`. An orchestration may call any.',
  args: {
    name: scalarText.describe('The runner to call, such as `mine.get`.'),
    arg: list.default([]).describe('The positional arguments of the runner.'),
    kwarg: mapping.optional().describe('The keyword arguments of the runner, as a mapping.'),
    full_return: unsupported,
    saltenv: noEffect,
    jid: noEffect,
    kwargs: otherKeywords.describe("More keyword arguments for the runner, such as `tgt='db*'`."),
  },
  differences: [
    "It works only on the master, and pillar and reactor files may call only four runners. Salt calls any runner, wherever it finds a master's config.",
  ],
  effect: 'reads-host',
  readsFleet: true,
  async run({ name, arg, kwarg, kwargs }, context) {
    const runner = context.onMaster?.runner;
    if (!runner) {
      throw new BrineError(
        'saltutil.runner works only in templates that the master renders; use brine-run',
      );
    }
    const value = await runner(name, arg, new Dict([...(kwarg ?? []), ...kwargs]));
    return name === 'cache.pillar' ? withholdingMasks(value) : value;
  },
});
