import { defineFunction } from '../define/define-function.ts';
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

export const get_zone = defineFunction({
  summary: "The host's time zone, such as `America/Denver`.",
  args: {},
  effect: 'reads-host',
  run: currentZone,
});

export const get_zonecode = defineFunction({
  summary: "The short name of the host's time zone, such as `MDT`.",
  args: {},
  effect: 'reads-host',
  run: (_, context) => runProgram(context, ['date', '+%Z']),
});

export const get_offset = defineFunction({
  summary: "The host's offset from UTC, such as `-0700`.",
  args: {},
  effect: 'reads-host',
  run: (_, context) => runProgram(context, ['date', '+%z']),
});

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

export const get_hwclock = defineFunction({
  summary: 'What the hardware clock keeps: `UTC` or `localtime`.',
  args: {},
  effect: 'reads-host',
  run: currentClock,
});

export const set_hwclock = defineFunction({
  summary: 'Have the hardware clock keep `UTC` or `localtime`.',
  args: { clock: hardwareClock },
  effect: 'changes-host',
  run: ({ clock }, context) => setClock(context, clock).then(() => true),
});
