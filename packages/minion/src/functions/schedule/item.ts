import type * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { UNITS } from '@brine/common/schedule/keys.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { whensOf } from '../../pillar/schedule.ts';

/** An argument that `checkJob` checks, so its schema takes any value. */
const given = (type: string, meaning: string): z.ZodOptional<typeof anyValue> =>
  takes(type, anyValue.optional()).describe(meaning);

export const jobName = scalarText.describe('The name of the job, as `schedule.list` shows it.');

/** How a change is made, for the functions and the states. */
export const SAVING = {
  persist: flag
    .default(true)
    .describe(
      'Save the change in `minion.d/_schedule.conf`. With False it lasts only until the daemon stops.',
    ),
  offline: flag
    .default(false)
    .describe(
      'If no daemon is running, do not look at the jobs in pillar, so that no master is needed.',
    ),
};

/** A job, as `schedule.add` and `schedule.present` take it. */
export const ITEM = {
  function: scalarText
    .optional()
    .describe('The function to run, such as `state.apply`. A new job must have one.'),
  seconds: given(
    'number',
    'Run at an interval of this many seconds, plus any `minutes`, `hours` and `days`.',
  ),
  minutes: given('number', 'Run at an interval of this many minutes, plus the other units.'),
  hours: given('number', 'Run at an interval of this many hours, plus the other units.'),
  days: given('number', 'Run at an interval of this many days, plus the other units.'),
  return_job: given('True or False', "Send each run's result to the master. On unless False."),
  metadata: given('mapping', "Data of your own to include in the event for each run's result."),
  job_args: given('list', 'The positional arguments of the function.'),
  job_kwargs: given('mapping', 'The keyword arguments of the function.'),
  maxrunning: given(
    'whole number',
    'Skip a run while this many runs of the job are under way. It is 1 unless given.',
  ),
  enabled: flag
    .default(true)
    .describe('With False, the job stays in the schedule but does not run.'),
  jid_include: flag
    .default(true)
    .describe('With False, `maxrunning` does not apply, so any number of runs may overlap.'),
  splay: given(
    'number or mapping',
    'Delay each run by a random time: up to this many seconds, or within `{start: 10, end: 60}`.',
  ),
  range: given(
    'mapping',
    'Run only between two times, such as `{start: 8am, end: 5pm}`. With `invert: True` in it, run only outside them.',
  ),
  when: given(
    'text or a list of them',
    'Run at these times, such as `5pm` or `Monday 1:00am`, instead of at an interval.',
  ),
  once: given('text', 'Run once, at a date and time such as `2030-12-25T17:00:00`.'),
  once_fmt: given(
    'text',
    'The `strptime` format of `once`, such as `%d.%m.%Y %H:%M`, if it has an unusual one.',
  ),
  cron: given('text', 'Run at the times of a cron expression, such as `0 3 * * *` or `@daily`.'),
  returner: given('text or a list of them', 'Also give the return of each run to these returners.'),
  after: given('text', 'Skip the runs that are due before this time.'),
  return_config: given('text', "Use the returners' settings that have this prefix."),
  return_kwargs: given('mapping', "Override the returners' settings."),
  until: given('text', 'Skip the runs that are due after this time.'),
  run_on_start: given(
    'True or False',
    'Also run when the job is added and whenever the daemon starts. Off unless True.',
  ),
  skip_during_range: given(
    'mapping',
    'Skip the runs that are due between two times, such as `{start: 10pm, end: 2am}`.',
  ),
  run_after_skip_range: given(
    'True or False',
    'If `skip_during_range` skipped any runs, run once when the range ends. Off unless True.',
  ),
};
export type ItemArguments = Arguments<typeof ITEM>;

const RENAMED: Readonly<Record<string, string>> = { job_args: 'args', job_kwargs: 'kwargs' };
const LISTED = new Set(['name', ...Object.keys(ITEM).map((key) => RENAMED[key] ?? key)]);

/** A job as `schedule.list` shows it. */
export function listed(name: string, job: Value): Value {
  if (!(job instanceof Dict)) return job;
  const shown = new Dict([...job].filter(([key, value]) => LISTED.has(str(key)) && value !== null));
  return new Dict([...dict({ name, enabled: true }), ...shown]);
}

/** These messages are Salt's, since scripts match on them. */
function checkArguments(args: ItemArguments): void {
  const has = (key: keyof ItemArguments): boolean => (args[key] ?? null) !== null;
  const refuse = (message: string): never => {
    throw new BrineError(message);
  };
  if (UNITS.some(has) && (has('when') || has('cron')))
    refuse(
      'Error: Unable to use "seconds", "minutes", "hours", or "days" with "when" or "cron" options.',
    );
  if (has('when') && has('cron'))
    refuse('Unable to use "when" and "cron" options together.  Ignoring.');
  if (has('job_args') && !Array.isArray(args.job_args))
    refuse('job_args is not a list. please correct and try again.');
  if (has('job_kwargs') && !(args.job_kwargs instanceof Dict))
    refuse('job_kwargs is not a dict. please correct and try again.');
}

/** Throws if the daemon would reject the job. */
export async function checkJob(context: Context, name: string, job: Dict): Promise<void> {
  const { readScheduledJob } = await import('@brine/common/schedule/scheduled-job.ts');
  const whens = job.has('when')
    ? whensOf(await context.pillar.current(), await context.grains.current())
    : new Dict();
  const warn = (message: string): void =>
    warnOnce(context.log, `the scheduled job ${name}: ${message}`);
  try {
    readScheduledJob(name, job, { whens, warn });
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    throw new BrineError(`Job ${name} is not valid: ${error.message}`);
  }
}

/** The job that the arguments describe, in the form in which Salt saves it. */
export async function buildItem(
  context: Context,
  name: string,
  args: ItemArguments,
): Promise<Dict> {
  checkArguments(args);
  const values = dict({ ...args, maxrunning: args.maxrunning ?? 1 });
  const item = dict({ function: args.function, name });
  for (const key of Object.keys(ITEM)) {
    const value = values.get(key) ?? null;
    if (value !== null) item.set(RENAMED[key] ?? key, value);
  }
  await checkJob(context, name, item);
  return item;
}
