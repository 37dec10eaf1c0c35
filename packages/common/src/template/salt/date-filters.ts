import { BrineError } from '../../errors/error.ts';
import { asText, refusal } from '../../python/expect.ts';
import { toFloat } from '../../python/numbers.ts';
import { type Builtins, define } from '../../python/signature.ts';
import { repr } from '../../values/repr.ts';
import type { Value } from '../../values/value.ts';

const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const MONTHS =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
const DAY_MS = 86_400_000;

const SHORTHANDS: Readonly<Record<string, string>> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  h: '%b',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
};

type Field = string | readonly [value: number, width: number, fill?: string];

const dayOfYear = (utc: Date): number =>
  Math.floor((+utc - Date.UTC(utc.getUTCFullYear(), 0)) / DAY_MS);

/** Local time, with no zone to print, as Python's plain dates have none. */
function fieldsOf(seconds: number): Readonly<Record<string, Field>> {
  const microseconds = Math.round(seconds * 1e6);
  const date = new Date(Math.floor(microseconds / 1000));
  const [year, month, weekday, hour] = [
    date.getFullYear(),
    date.getMonth(),
    date.getDay(),
    date.getHours(),
  ];
  if (!(year >= 1 && year <= 9999)) throw new BrineError(`the time ${seconds} is out of range`);
  const midnight = new Date(Date.UTC(year, month, date.getDate()));
  const [day, sinceMonday] = [dayOfYear(midnight), (weekday + 6) % 7];
  // An ISO week belongs to the year of its Thursday.
  const thursday = new Date(+midnight + (3 - sinceMonday) * DAY_MS);
  const [dayName = '', monthName = ''] = [DAYS[weekday], MONTHS[month]];
  return {
    Y: [year, 1],
    y: [year % 100, 2],
    C: [Math.floor(year / 100), 2],
    m: [month + 1, 2],
    B: monthName,
    b: monthName.slice(0, 3),
    d: [date.getDate(), 2],
    e: [date.getDate(), 2, ' '],
    j: [day + 1, 3],
    A: dayName,
    a: dayName.slice(0, 3),
    w: [weekday, 1],
    u: [sinceMonday + 1, 1],
    H: [hour, 2],
    k: [hour, 2, ' '],
    I: [hour % 12 || 12, 2],
    l: [hour % 12 || 12, 2, ' '],
    p: hour < 12 ? 'AM' : 'PM',
    P: hour < 12 ? 'am' : 'pm',
    M: [date.getMinutes(), 2],
    S: [date.getSeconds(), 2],
    s: [Math.floor(+date / 1000), 1],
    z: '',
    Z: '',
    n: '\n',
    t: '\t',
    '%': '%',
    f: [((microseconds % 1e6) + 1e6) % 1e6, 6],
    U: [Math.floor((day + 7 - weekday) / 7), 2],
    W: [Math.floor((day + 7 - sinceMonday) / 7), 2],
    V: [Math.floor(dayOfYear(thursday) / 7) + 1, 2],
    G: [thursday.getUTCFullYear(), 1],
    g: [thursday.getUTCFullYear() % 100, 2],
  };
}

export function strftime(seconds: number, format: string): string {
  const fields = fieldsOf(seconds);
  return format.replace(/%([-_0^]?)(.)/g, (directive, flag: string, letter: string) => {
    const shorthand = SHORTHANDS[letter];
    const field = shorthand ? strftime(seconds, shorthand) : (fields[letter] ?? directive);
    if (typeof field === 'string') return flag === '^' ? field.toUpperCase() : field;
    const [value, width, fill = '0'] = field;
    return String(value).padStart(
      flag === '-' ? 0 : width,
      flag === '_' ? ' ' : flag === '0' ? '0' : fill,
    );
  });
}

function secondsOf(time: Value): number {
  const seconds = time === null ? Date.now() / 1000 : toFloat(time)?.value;
  if (seconds !== undefined) return seconds;
  throw refusal(`${repr(time)} is not a time: give seconds since 1970, or None for now`, time);
}

const formatTime = define('format?', (time, format = '%Y-%m-%d') =>
  strftime(secondsOf(time), asText(format)),
);

export const DATE_FILTERS: Builtins = { strftime: formatTime, date_format: formatTime };
