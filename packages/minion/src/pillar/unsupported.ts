import type { SharedConfig } from '@brine/common/config/shared.ts';
import { truthy, type Dict } from '@brine/common/values/value.ts';

/** Salt's minion runs the beacons of its pillar too. Gives what to say if this one has any. */
export function unsupportedInPillar(pillar: Dict, config: SharedConfig): string | undefined {
  const asks =
    truthy(pillar.get('beacons') ?? null) && !config.ignored_settings.includes('beacons');
  return asks
    ? "pillar has beacons, which Brine does not run. Remove them, or add 'beacons' to the config's ignored_settings"
    : undefined;
}
