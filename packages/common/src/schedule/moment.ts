import { BrineError } from '../errors/error.ts';

/** A time as people write one. Without a year, a date or a weekday, it recurs. */
export interface Moment {
  readonly year?: number;
  /** From 0. */
  readonly month?: number;
  readonly day?: number;
  /** From Sunday, which is 0. */
  readonly weekday?: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  /** Minutes east of UTC. Without it, the time is local. */
  readonly offset?: number;
}

const DAY_MS = 86_400_000;
/** The longest wait for a 29th of February. */
const MAX_SEARCH_DAYS = 8 * 366;

export function recurrenceOf({
  year,
  day,
  weekday,
}: Moment): 'never' | 'yearly' | 'weekly' | 'daily' {
  if (year !== undefined) return 'never';
  if (day !== undefined) return 'yearly';
  return weekday === undefined ? 'daily' : 'weekly';
}

/** Refuses a time that no clock or calendar shows. */
export function checkMoment(moment: Moment, written: string): Moment {
  const { year = 2000, month = 0, day = 1, hour, minute, second } = moment;
  const date = new Date(Date.UTC(year, month, day));
  const isDate = date.getUTCMonth() === month && date.getUTCDate() === day;
  if (isDate && hour < 24 && minute < 60 && second < 60) return moment;
  throw new BrineError(`there is no such time as '${written}'`);
}

/** The date at `time` in the moment's zone, as its midnight in UTC. */
function dateAt({ offset }: Moment, time: number): number {
  const shifted = time + (offset ?? -new Date(time).getTimezoneOffset()) * 60_000;
  return Math.floor(shifted / DAY_MS) * DAY_MS;
}

/** A local time that summer time skips comes an hour later, and one that it repeats comes once. */
function timeOn(
  { hour, minute, second, offset }: Moment,
  year: number,
  month = 0,
  day = 1,
): number {
  return offset === undefined
    ? new Date(year, month, day, hour, minute, second).getTime()
    : Date.UTC(year, month, day, hour, minute - offset, second);
}

/** The first time that the moment names on the date of `from`, or on from there, that `fits`. */
function search(
  moment: Moment,
  from: number,
  step: 1 | -1,
  fits: (time: number) => boolean,
): number | undefined {
  const { year, month, day, weekday } = moment;
  if (year !== undefined) return [timeOn(moment, year, month, day)].find(fits);
  const first = dateAt(moment, from);
  for (let days = 0; days <= MAX_SEARCH_DAYS; days += 1) {
    const date = new Date(first + step * days * DAY_MS);
    const isNamed =
      day === undefined
        ? weekday === undefined || weekday === date.getUTCDay()
        : day === date.getUTCDate() && month === date.getUTCMonth();
    if (!isNamed) continue;
    const time = timeOn(moment, date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate());
    if (fits(time)) return time;
  }
  return undefined;
}

export const firstAfter = (moment: Moment, time: number): number | undefined =>
  search(moment, time, 1, (found) => found > time);

export const lastUpTo = (moment: Moment, time: number): number | undefined =>
  search(moment, time, -1, (found) => found <= time);

/** Whether it has come: today for a time of day or a weekday, and this year for a date. */
export function hasPassed(moment: Moment, now: number): boolean {
  const last = lastUpTo(moment, now);
  if (last === undefined) return false;
  const [then, today] = [dateAt(moment, last), dateAt(moment, now)];
  const recurrence = recurrenceOf(moment);
  if (recurrence !== 'yearly') return recurrence === 'never' || then === today;
  return new Date(then).getUTCFullYear() === new Date(today).getUTCFullYear();
}
