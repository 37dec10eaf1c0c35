import * as z from 'zod';
import { record, type Service } from '@brine/common/protocol/service.ts';
import { anyValue, fields, mapping } from '@brine/common/values/schemas.ts';
import { logReport } from '../jobs/worker-service.ts';

const file = record({ path: z.string(), label: z.string() });

const minion = { id: z.string(), grains: mapping };

const pillar = {
  ...minion,
  configDir: z.string(),
  config: mapping,
  request: record({
    saltenv: z.string().nullable(),
    pillarenv: z.string().nullable(),
    override: mapping.nullable(),
  }),
};

/** What a tree worker may be asked, one request at a time. */
export const treeService = {
  listCollectors: {
    ask: file,
    answer: z.array(record({ name: z.string(), line: z.int().optional() })),
  },
  collectGrains: {
    ask: record({ ...minion, opts: mapping, file, name: z.string() }),
    answer: anyValue,
  },
  compilePillar: {
    ask: record(pillar),
    answer: record({ data: mapping, errors: z.array(z.string()) }),
  },
  explainPillar: {
    ask: record({ ...pillar, key: z.string(), delimiter: z.string() }),
    answer: anyValue,
  },
} satisfies Service;
export type TreeService = typeof treeService;

export const treeRequest = record({ name: z.string(), body: anyValue });

export const treeReport = fields(
  z.discriminatedUnion('type', [
    logReport,
    z.object({ type: z.literal('answer'), answer: anyValue, secrets: z.array(z.string()) }),
    z.object({ type: z.literal('fault'), message: z.string() }),
  ]),
);
