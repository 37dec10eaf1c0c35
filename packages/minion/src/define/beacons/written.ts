import { loadMinionConfig, type MinionConfig } from '@brine/common/config/minion.ts';
import { Dict } from '@brine/common/values/value.ts';

/** The beacons of the config files as they are now, with each `sdb://` address as it is written. */
export function writtenBeacons(config: MinionConfig): Dict {
  const now = loadMinionConfig(config.config_dir);
  const unresolved = now.raw.unresolved?.get('beacons');
  if (unresolved === undefined) return now.config.beacons;
  // One address may stand for all the beacons.
  return unresolved instanceof Dict ? unresolved : config.beacons;
}
