import * as z from 'zod';
import { configFields } from '@brine/common/child/messages.ts';
import { record, type Service } from '@brine/common/protocol/service.ts';
import { anyValue, mapping } from '@brine/common/values/schemas.ts';

/** What the daemon holds. It is sent again whenever it has a new pillar. */
const held = record({
  grains: mapping,
  fromModules: z.array(z.string()).optional(),
  pillar: mapping.optional(),
  commandLimits: mapping.optional(),
  secrets: z.array(z.string()),
});
export type Held = z.output<typeof held>;

/** What the worker of one beacon is asked. `open` comes first. */
export const beaconWorkerService = {
  open: {
    ask: record({ ...configFields, id: z.string(), name: z.string(), items: anyValue, held }),
    answer: record({}),
  },
  poll: {
    ask: record({ held: held.optional() }),
    answer: record({ events: z.array(mapping) }),
  },
  pause: { ask: record({}), answer: record({}) },
} satisfies Service;
export type BeaconWorkerService = typeof beaconWorkerService;
