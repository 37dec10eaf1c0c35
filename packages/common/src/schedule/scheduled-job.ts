import * as z from 'zod';
import { returnerNames } from '../config/returners.ts';
import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { decode, encode } from '../protocol/codec.ts';
import { returnToOf, type ReturnTo } from '../protocol/return-to.ts';
import {
  MAX_SCHEDULE_NAME,
  MAX_SCHEDULED_BYTES,
  MAX_SCHEDULED_NODES,
  type ScheduledCall,
} from '../protocol/schedule.ts';
import { str } from '../values/repr.ts';
import {
  anyValue,
  describeIssue,
  fields,
  flag,
  mapping,
  numeric,
  oneOrMany,
  scalarText,
  whole,
} from '../values/schemas.ts';
import { Dict, truthy, type Value } from '../values/value.ts';
import { UNITS } from './keys.ts';
import { cronTimes } from './cron.ts';
import { firstAfter, hasPassed, lastUpTo, recurrenceOf, type Moment } from './moment.ts';
import { parseFormatted, parseMoment } from './parse-moment.ts';

/** Why a job that is due is skipped, as Salt's `schedule.job_status` words it. */
export type Bar = 'not_in_range' | 'in_skip_range' | 'until_passed' | 'after_not_passed';

export type Timing =
  | { readonly everyMs: number }
  | { readonly everyMs?: undefined; next(this: void, after: number): number | undefined };

export interface ScheduledJob {
  readonly call: ScheduledCall & { readonly schedule: string };
  readonly timing: Timing;
  /** The same for two definitions whose times are the same. */
  readonly timingKey: string;
  /** In seconds. */
  readonly splay: { readonly start: number; readonly end: number };
  readonly enabled: boolean;
  readonly runOnStart: boolean;
  readonly maxRunning: number;
  readonly reports: boolean;
  readonly returnTo?: ReturnTo;
  /** Times to leave out, and times to run besides. */
  readonly skips: readonly number[];
  readonly extras: readonly number[];
  /** `waits` says whether the skipped run takes place as soon as that reason no longer holds. */
  barAt(now: number): { readonly bar: Bar; readonly waits: boolean } | undefined;
}

export interface Reading {
  /** Times by name, from the `whens` of pillar and grains. */
  readonly whens: Dict;
  warn(this: void, message: string): void;
}

const UNIT_SECONDS = { seconds: 1, minutes: 60, hours: 3600, days: 86_400 } as const;
const UNSUPPORTED = ['skip_function'];

const amount = numeric.pipe(z.number().min(0, 'expected 0 or more').max(1e9));
const time = z
  .string({
    error: ({ input }) =>
      typeof input === 'number'
        ? `expected a time in quotes: YAML reads a bare 17:00 as a number, and this one as ${input}`
        : 'expected a time',
  })
  .max(200);
const range = fields(z.strictObject({ start: time, end: time, invert: flag.default(false) }));
const explicit = z.array(fields(z.object({ time, time_fmt: time.optional() }))).default([]);

const shape = z.object({
  name: scalarText.optional(),
  function: z.string('expected the name of a function'),
  args: oneOrMany(anyValue).default([]),
  kwargs: mapping.optional(),
  metadata: mapping.optional(),
  seconds: amount.optional(),
  minutes: amount.optional(),
  hours: amount.optional(),
  days: amount.optional(),
  cron: z.string('expected text').max(1000).optional(),
  when: oneOrMany(time).optional(),
  once: time.optional(),
  once_fmt: time.optional(),
  splay: z
    .union(
      [
        amount.transform((end) => ({ start: Math.min(1, end), end })),
        z.literal(false).transform(() => ({ start: 0, end: 0 })),
        fields(z.strictObject({ start: amount, end: amount })),
      ],
      'expected seconds, or a start and an end',
    )
    .refine(({ start, end }) => start <= end, 'its end is before its start')
    .default({ start: 0, end: 0 }),
  range: range.optional(),
  skip_during_range: range.optional(),
  run_after_skip_range: flag.default(false),
  after: time.optional(),
  until: time.optional(),
  skip_explicit: explicit,
  run_explicit: explicit,
  enabled: flag.default(true),
  dry_run: flag.default(false),
  run_on_start: flag.default(false),
  maxrunning: whole.pipe(z.number().min(1, 'expected 1 or more')).default(1),
  jid_include: flag.default(true),
  return_job: flag.default(true),
  returner: returnerNames,
  return_config: scalarText.optional(),
  return_kwargs: mapping.optional(),
});
type Definition = z.output<typeof shape>;

function fixedTime(written: string, format: string | undefined): number {
  const moment = format === undefined ? parseMoment(written) : parseFormatted(written, format);
  const found = recurrenceOf(moment) === 'never' ? firstAfter(moment, -Infinity) : undefined;
  if (found === undefined) throw new BrineError(`'${written}' needs a date with a year`);
  return found;
}

function timingOf(
  job: Definition,
  { whens, warn }: Reading,
): Pick<ScheduledJob, 'timing' | 'timingKey'> {
  const unit = UNITS.find((key) => job[key] !== undefined);
  const kinds = [unit, ...(['when', 'cron', 'once'] as const)].filter(
    (key) => key && job[key] !== undefined,
  );
  if (kinds.length > 1) throw new BrineError(`${kinds.join(' and ')} cannot be used together`);
  if (unit) {
    const seconds = UNITS.reduce((sum, key) => sum + (job[key] ?? 0) * UNIT_SECONDS[key], 0);
    if (seconds < 1) throw new BrineError('the interval must be a second or more');
    return { timing: { everyMs: Math.round(seconds * 1000) }, timingKey: `every ${seconds}` };
  }
  if (job.cron !== undefined) return { timing: { next: cronTimes(job.cron) }, timingKey: job.cron };
  if (job.once !== undefined) {
    const at = fixedTime(job.once, job.once_fmt);
    return { timing: { next: (after) => (at > after ? at : undefined) }, timingKey: `once ${at}` };
  }
  const moments = (job.when ?? []).map((name) => parseMoment(str(whens.get(name) ?? name)));
  if (moments.length === 0 && !job.run_on_start)
    warn('it has no time, so only schedule.run_job starts it');
  function next(after: number): number | undefined {
    const times = moments.flatMap((moment) => firstAfter(moment, after) ?? []);
    return times.length > 0 ? Math.min(...times) : undefined;
  }
  return { timing: { next }, timingKey: JSON.stringify(moments) };
}

/** A range that recurs may span midnight, or the weekend. */
function rangeTest(written: z.output<typeof range>): (now: number) => boolean {
  const [start, end] = [parseMoment(written.start), parseMoment(written.end)];
  const endAfter = (began: number | undefined): number | undefined =>
    began === undefined ? undefined : firstAfter(end, began);
  const named = `the range from '${written.start}' to '${written.end}'`;
  if (![recurrenceOf(start), 'daily'].includes(recurrenceOf(end)))
    throw new BrineError(`${named} needs its start and end in the same form`);
  if (endAfter(firstAfter(start, 0)) === undefined || written.start === written.end)
    throw new BrineError(`${named} does not end after it starts`);
  return (now) => now < (endAfter(lastUpTo(start, now)) ?? -Infinity) + 1000 !== written.invert;
}

function barsOf(job: Definition, isInterval: boolean): ScheduledJob['barAt'] {
  const [allows, skips] = [job.range, job.skip_during_range].map((one) => one && rangeTest(one));
  const [after, until] = [job.after, job.until].map((one): Moment | undefined =>
    one === undefined ? undefined : parseMoment(one),
  );
  return (now) => {
    if (until && hasPassed(until, now)) return { bar: 'until_passed', waits: false };
    if (after && !hasPassed(after, now)) return { bar: 'after_not_passed', waits: false };
    // An interval of a day could otherwise miss its range for ever.
    if (allows && !allows(now)) return { bar: 'not_in_range', waits: isInterval };
    return skips?.(now) ? { bar: 'in_skip_range', waits: job.run_after_skip_range } : undefined;
  };
}

function checkDefinition(given: Value, { warn }: Reading): Definition {
  if (!(given instanceof Dict)) throw new BrineError('expected a mapping with a function');
  const known: Record<string, Value> = {};
  for (const [written, value] of given) {
    const key = str(written).replace(/^func?$/, 'function');
    // Salt saves its own bookkeeping with a job.
    if (value === null || key.startsWith('_') || key === 'run' || key === 'saved') continue;
    if (key === 'return_job' && value === 'nocache')
      throw new BrineError(
        'return_job: nocache is not supported; False keeps returns from the master',
      );
    if (UNSUPPORTED.includes(key)) {
      if (truthy(value)) throw new BrineError(`${key} is not supported; remove it`);
    } else if (Object.hasOwn(shape.shape, key)) known[key] = value;
    else {
      // Without its `kwargs`, `enabled` or `range`, the job would do what it was told not to.
      // `job_args`, as `schedule.add` calls it, counts as a near miss of `args`.
      const hint = didYouMean(key.replace(/^job_/, '_'), Object.keys(shape.shape));
      if (hint) throw new BrineError(`unknown key '${key}'${hint}`);
      warn(`unknown key '${key}'`);
    }
  }
  const { data, error } = shape.safeParse(known);
  if (error) throw new BrineError(describeIssue(error));
  return data;
}

/** The master would refuse the report of a larger one. */
function checkSize(call: ScheduledJob['call']): void {
  if (call.schedule.length > MAX_SCHEDULE_NAME)
    throw new BrineError(`its name is over the limit of ${MAX_SCHEDULE_NAME} characters`);
  const encoded = encode(call);
  if (encoded.length > MAX_SCHEDULED_BYTES)
    throw new BrineError(`its arguments are over the limit of ${MAX_SCHEDULED_BYTES} bytes`);
  decode(encoded, MAX_SCHEDULED_NODES);
}

/** One job of a `schedule` mapping. A `BrineError` says why it cannot be run. */
export function readScheduledJob(name: string, given: Value, reading: Reading): ScheduledJob {
  const job = checkDefinition(given, reading);
  const { function: fun, args, kwargs = new Dict(), metadata, name: schedule = name } = job;
  const call = { fun, args, kwargs, schedule, metadata };
  checkSize(call);
  const timed = timingOf(job, reading);
  const timesOf = (list: Definition['run_explicit']): number[] =>
    list.map((one) => fixedTime(one.time, one.time_fmt));
  return {
    call,
    ...timed,
    splay: job.splay,
    enabled: job.enabled && !job.dry_run,
    runOnStart: job.run_on_start,
    maxRunning: job.jid_include ? job.maxrunning : Infinity,
    reports: job.return_job,
    returnTo: returnToOf(job.returner, job.return_config, job.return_kwargs),
    skips: timesOf(job.skip_explicit),
    extras: timesOf(job.run_explicit),
    barAt: barsOf(job, timed.timing.everyMs !== undefined),
  };
}
