import { emptyMapping, positive } from './shared.ts';

export const beaconKeys = {
  /** Each beacon is checked by itself, so that a bad one does not stop the others. */
  beacons: emptyMapping,
  beacon_timeout: positive.default(60),
  loop_interval: positive.default(1),
};
