import { Dict } from '@brine/common/values/value.ts';

/** The beacons of a pillar, by name. */
export function beaconsIn(pillar: Dict): Dict {
  const beacons = pillar.get('beacons');
  return beacons instanceof Dict ? beacons : new Dict();
}
