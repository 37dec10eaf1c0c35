import { whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { lastAuditRecords } from '../access/audit.ts';
import { defineRunner } from './define.ts';

export const list = defineRunner({
  summary: 'The last `count` audit records: who asked for what, and why it was refused, if it was.',
  args: { count: whole.refine((n) => n > 0, 'expected a number above 0').default(100) },
  effect: 'reads',
  run: async ({ count }, { store }) => ({
    value: (await lastAuditRecords(store.db, count)).map(({ at, actor, refusal, ...rest }) =>
      dict({
        time: new Date(at).toISOString(),
        user: actor,
        ...rest,
        refusal: refusal ?? undefined,
      }),
    ),
  }),
});
