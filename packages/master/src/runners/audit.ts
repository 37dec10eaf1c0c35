import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { lastAuditRecords } from '../access/audit.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: "Read the audit trail, the master's record of who asked it to do what.",
  example: `
brine-run audit.list count=20`,
  guide: 'security.md#the-audit-trail',
};

export const list = defineRunner({
  summary:
    'Return the latest audit records. Each says who asked for what and when, and gives the reason if it was refused.',
  args: {
    count: whole
      .refine((n) => n > 0, 'expected a number above 0')
      .default(100)
      .describe('How many records to return at most.'),
  },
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
