import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import type { Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';
import type { Host } from '../host/host.ts';
import { runProgram } from '../host/program.ts';
import {
  currentClock,
  currentZone,
  hardwareClock,
  isCurrentZone,
  setClock,
  setZone,
  zoneName,
} from '../host/timezone.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Read and set the time zone, and whether the hardware clock keeps UTC.',
  example: `
brine '*' timezone.get_zone
brine '*' timezone.set_zone Europe/London`,
  guide: 'system.md#time-zone-and-locale',
  differences: [
    "When a function such as `timezone.set_zone` fails, that is an error. Salt returns the error's text as the value.",
  ],
};

const query = (
  summary: string,
  answer: (host: Host) => Value | Promise<Value>,
): FunctionDefinition =>
  defineFunction({ summary, args: {}, effect: 'reads-host', run: (_, context) => answer(context) });

export const get_zone = query("The host's time zone, such as `America/Denver`.", currentZone);

export const get_zonecode = query(
  "The short name of the host's time zone, such as `MDT`.",
  (host) => runProgram(host, ['date', '+%Z']),
);

export const get_offset = query("The host's offset from UTC, such as `-0700`.", (host) =>
  runProgram(host, ['date', '+%z']),
);

export const zone_compare = defineFunction({
  summary: "Whether this is the host's time zone, under any of its names.",
  args: { timezone: zoneName },
  effect: 'reads-host',
  run: ({ timezone }) => isCurrentZone(timezone),
});

export const set_zone = defineFunction({
  summary: "Set the host's time zone.",
  args: { timezone: zoneName },
  effect: 'changes-host',
  run: ({ timezone }, context) => setZone(context, timezone).then(() => true),
});

export const get_hwclock = query(
  'What the hardware clock keeps: `UTC` or `localtime`.',
  currentClock,
);

export const set_hwclock = defineFunction({
  summary: 'Have the hardware clock keep `UTC` or `localtime`.',
  args: {
    clock: hardwareClock.describe(
      'Which time the hardware clock keeps, as `/etc/adjtime` records it.',
    ),
  },
  effect: 'changes-host',
  run: ({ clock }, context) => setClock(context, clock).then(() => true),
});
