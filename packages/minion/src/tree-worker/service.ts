import * as z from 'zod';
import { configFields } from '@brine/common/child/messages.ts';
import { record, type Service } from '@brine/common/protocol/service.ts';
import { anyValue, mapping } from '@brine/common/values/schemas.ts';

const file = record({ path: z.string(), label: z.string() });

const minion = { id: z.string(), grains: mapping };

const pillar = {
  ...minion,
  ...configFields,
  request: record({
    saltenv: z.string().nullable(),
    pillarenv: z.string().nullable(),
    override: mapping.nullable(),
    ext: mapping.optional(),
  }),
};

/** Each answer comes with what the worker has decrypted, for its parent to mask. */
const secrets = z.array(z.string());

/** What a tree worker may be asked, one request at a time. */
export const treeService = {
  listCollectors: {
    ask: file,
    answer: record({
      secrets,
      value: z.array(record({ name: z.string(), line: z.int().optional() })),
    }),
  },
  collectGrains: {
    ask: record({ ...minion, opts: mapping, file, name: z.string() }),
    answer: record({ secrets, value: anyValue }),
  },
  compilePillar: {
    ask: record(pillar),
    answer: record({ secrets, value: record({ data: mapping, errors: z.array(z.string()) }) }),
  },
  explainPillar: {
    ask: record({ ...pillar, key: z.string(), delimiter: z.string() }),
    answer: record({ secrets, value: anyValue }),
  },
} satisfies Service;
export type TreeService = typeof treeService;
