import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged } from '../define/define-state.ts';
import { currentClock, isCurrentZone, setClock, setZone, zoneName } from '../host/timezone.ts';

export const moduleDoc: ModuleDoc = {
  summary: "The host's time zone.",
  example: `
Europe/London:
  timezone.system: []`,
  guide: 'system.md#time-zone-and-locale',
};

const sentence = (...parts: (string | false)[]): string => parts.filter(Boolean).join(', ');

export const system = defineState({
  summary:
    "Keep the host's time zone. Two names for one zone, such as `UTC` and `Etc/UTC`, count as the same.",
  args: {
    name: zoneName,
    utc: flag
      .default(true)
      .describe('Also keeps the hardware clock in UTC. False leaves that clock as it is.'),
  },
  plan({ name, utc }, context) {
    const [zone, clock] = [!isCurrentZone(name), utc && currentClock() !== 'UTC'];
    if (!zone && !clock) {
      return unchanged(
        sentence(`Timezone ${name} already set`, utc && `UTC already set to ${name}`),
      );
    }
    const comments = {
      would: sentence(
        zone && `Timezone ${name} needs to be set`,
        clock && 'UTC needs to be set to True',
      ),
      did: sentence(zone && `Set timezone ${name}`, clock && 'Set UTC to True'),
    };
    return change(new Dict(), comments, async () => {
      if (zone) await setZone(context, name);
      if (clock) await setClock(context, 'UTC');
      return { changes: dict({ timezone: zone ? name : undefined, utc: clock || undefined }) };
    });
  },
});
