import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, otherKeywords, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { flag, list, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { withholdingMasks } from './withheld.ts';

export * from './jobs.ts';
export * from './sync.ts';

export const traits: FunctionTraits = { changesMinion: true };

export const refresh_pillar = defineFunction({
  summary: 'Compile pillar again. It always waits, and on a fault the last good copy stays.',
  args: { wait: flag.optional(), timeout: noEffect, clean_cache: flag.optional() },
  effect: 'pure',
  run: (_, { pillar }) => pillar.refresh().then(() => true),
});
export { refresh_pillar as pillar_refresh };

export const runner = defineFunction({
  summary:
    'Call a runner, from a template that the master renders. Pillar and reactor files may call `mine.get`, `cache.grains`, `cache.pillar` and `cache.mine`.',
  args: {
    name: scalarText,
    arg: list.default([]),
    kwarg: mapping.optional(),
    full_return: unsupported,
    saltenv: noEffect,
    jid: noEffect,
    kwargs: otherKeywords,
  },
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
