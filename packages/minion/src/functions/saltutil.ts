import { noEffect } from '@brine/common/api/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../api/define-function.ts';

export * from './saltutil/jobs.ts';
export * from './saltutil/sync.ts';

export const refresh_pillar = defineFunction({
  summary: 'Compile pillar again. It always waits, and on a fault the last good copy stays.',
  args: { wait: flag.optional(), timeout: noEffect, clean_cache: flag.optional() },
  effect: 'pure',
  run: (_, { pillar }) => pillar.refresh().then(() => true),
});
export { refresh_pillar as pillar_refresh };
