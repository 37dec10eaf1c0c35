import { Cron } from 'croner';
import { BrineError, messageOf } from '../errors/error.ts';

/** For a cron expression: its first time after a given one. */
export function cronTimes(expression: string): (after: number) => number | undefined {
  const fields = expression.trim().split(/\s+/);
  // Salt takes a sixth field for the seconds, which croner wants first.
  if (fields.length > 5) fields.unshift(...fields.splice(5, 1));
  const next = (cron: Cron, after: number): number | undefined =>
    cron.nextRun(new Date(after))?.getTime();
  try {
    // croner would take text with a colon for a date.
    if (expression.includes(':')) throw new BrineError('it has a colon');
    // As in cron, `30 2,14 * * *` runs once on the night that the clocks change.
    const cron = new Cron(fields.join(' '), { sloppyRanges: true, fixedTimeRule: 'no-wildcard' });
    if (next(cron, 0) === undefined) throw new BrineError('no date fits it');
    return (after) => next(cron, after);
  } catch (error) {
    const reason = messageOf(error).replace(/^Cron\w+: /, '');
    throw new BrineError(`'${expression}' is not a cron expression: ${reason}`);
  }
}
