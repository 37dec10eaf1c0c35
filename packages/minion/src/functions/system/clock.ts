import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { findProgram, searchPath } from '@brine/common/process/which.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText, whole } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { runProgram, tryProgram } from '../../host/program.ts';

const OFFSET_FORM = `expected text such as "'-0500'", quoted twice so that YAML reads no number`;

/** As a value of `TZ`, which counts hours to the west. */
const utc_offset = takes(
  'text',
  z
    .preprocess(
      (given) => (given === 0 ? '+0000' : given),
      z.string(OFFSET_FORM).regex(/^[+-]?([01]\d|2[0-3])[0-5]\d$/, OFFSET_FORM),
    )
    .transform(
      (text) => `UTC${text[0] === '-' ? '+' : '-'}${text.slice(-4, -2)}:${text.slice(-2)}`,
    ),
)
  .optional()
  .describe(`An offset from UTC to use in place of the host's time zone, such as \`"'-0500'"\`.`);

const date = (context: Context, zone: string | undefined, ...args: string[]): Promise<string> =>
  runProgram(context, ['date', ...args], { env: zone ? { TZ: zone } : {} });

const reader = (summary: string, format: string): FunctionDefinition =>
  defineFunction({
    summary,
    args: { utc_offset },
    effect: 'reads-host',
    run: (args, context) => date(context, args.utc_offset, `+${format}`),
  });

export const get_system_time = reader('The time of day, as `02:30:00 PM`.', '%I:%M:%S %p');
export const get_system_date = reader('The date, as `Sun 03/01/2026`.', '%a %m/%d/%Y');
export const get_system_date_time = reader('The date and time, as `2026-03-01 14:30:00`.', '%F %T');

async function hasHardwareClock(context: Context): Promise<boolean> {
  if (!findProgram('hwclock', searchPath(context.environment.PATH))) return false;
  return (await tryProgram(context, ['hwclock', '--test', '--systohc'])).code === 0;
}

export const has_settable_hwclock = defineFunction({
  summary: 'Whether the host has a hardware clock that can be set.',
  args: {},
  effect: 'reads-host',
  run: (_, context) => hasHardwareClock(context),
});

/** `parts` run from the year to the second. One that is undefined stays as it is. */
async function setClock(
  context: Context,
  zone: string | undefined,
  parts: readonly (number | undefined)[],
): Promise<true> {
  const now = (await date(context, zone, '+%Y %m %d %H %M %S')).split(' ');
  const texts = now.map((kept, at) => String(parts[at] ?? kept).padStart(kept.length, '0'));
  // `date` refuses a day or an hour that does not exist.
  await date(context, zone, `--set=${texts.slice(0, 3).join('-')} ${texts.slice(3).join(':')}`);
  if (await hasHardwareClock(context)) await runProgram(context, ['hwclock', '--systohc']);
  return true;
}

const part = (what: string, least: number, most: number): z.ZodType<number | undefined> =>
  whole
    .pipe(z.int().min(least).max(most))
    .optional()
    .describe(`The ${what}, from ${least} to ${most}. The default is the present one.`);

export const set_system_date_time = defineFunction({
  summary: 'Set the clock, and the hardware clock if there is one. NTP may set it back.',
  args: {
    years: part('year', 1970, 9999),
    months: part('month', 1, 12),
    days: part('day', 1, 31),
    hours: part('hour', 0, 23),
    minutes: part('minute', 0, 59),
    seconds: part('second', 0, 59),
    utc_offset,
  },
  effect: 'changes-host',
  run: ({ years, months, days, hours, minutes, seconds, utc_offset: zone }, context) =>
    setClock(context, zone, [years, months, days, hours, minutes, seconds]),
});

export const set_system_time = defineFunction({
  summary: 'Set the time of day, and keep the date.',
  args: {
    newtime: scalarText.describe(
      `The time, as \`HH:MM\` or \`HH:MM:SS\`, with or without \`AM\` or \`PM\`. Quote it twice, as in \`"'14:30'"\`.`,
    ),
    utc_offset,
  },
  differences: ['A time that cannot be read is an error. Salt returns False.'],
  effect: 'changes-host',
  run({ newtime, utc_offset: zone }, context) {
    const [, hour, minute, second = 0, half] =
      /^(\d\d?):(\d\d?)(?::(\d\d?))?(?: +([AP])M)?$/.exec(newtime.toUpperCase()) ?? [];
    const given = Number(hour);
    if (hour === undefined || (half && (given < 1 || given > 12)))
      throw new BrineError(`'${newtime}' is not a time. Quote one twice, as in "'14:30'"`);
    const hours = half ? (given % 12) + (half === 'P' ? 12 : 0) : given;
    const sameDay = [undefined, undefined, undefined];
    return setClock(context, zone, [...sameDay, hours, Number(minute), Number(second)]);
  },
});

const DATE_FORMS = [
  /^(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)$/,
  /^(?<month>\d\d?)[-/](?<day>\d\d?)[-/](?<year>\d{4}|\d\d)$/,
];

export const set_system_date = defineFunction({
  summary: 'Set the date, and keep the time of day.',
  args: {
    newdate: scalarText.describe(
      'The date, as `YYYY-MM-DD`, `MM-DD-YYYY` or `MM-DD-YY`. Slashes may stand for the dashes.',
    ),
    utc_offset,
  },
  effect: 'changes-host',
  run({ newdate, utc_offset: zone }, context) {
    const found = DATE_FORMS.map((form) => form.exec(newdate)?.groups).find(Boolean);
    if (!found) throw new BrineError(`'${newdate}' is not a date, such as 2026-03-01`);
    const year = Number(found.year);
    // POSIX's rule for a year of two digits.
    const century = year >= 100 ? 0 : year < 69 ? 2000 : 1900;
    return setClock(context, zone, [century + year, Number(found.month), Number(found.day)]);
  },
});
