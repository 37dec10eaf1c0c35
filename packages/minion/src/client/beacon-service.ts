import * as z from 'zod';
import { nothing, record, type Service } from '@brine/common/protocol/service.ts';
import { anyValue, mapping } from '@brine/common/values/schemas.ts';

/** What the `beacons` functions ask of the daemon on their host. No change is saved to a file. */
export const beaconService = {
  viewBeacons: { ask: nothing, answer: record({ local: mapping, pillar: mapping }) },
  /** Null removes the beacon. */
  changeBeacon: { ask: record({ name: z.string(), value: anyValue }), answer: nothing },
  /** Removes all but pillar's. */
  resetBeacons: { ask: nothing, answer: nothing },
} satisfies Service;
export type BeaconService = typeof beaconService;
