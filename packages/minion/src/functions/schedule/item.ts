import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { UNITS } from '@brine/common/schedule/keys.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { whensOf } from '../../pillar/schedule.ts';

const given = anyValue.optional();

/** A job, as `schedule.add` and `schedule.present` take it. */
export const ITEM = {
  function: scalarText.optional(),
  seconds: given,
  minutes: given,
  hours: given,
  days: given,
  return_job: given,
  metadata: given,
  job_args: given,
  job_kwargs: given,
  maxrunning: given,
  enabled: flag.default(true),
  jid_include: flag.default(true),
  splay: given,
  range: given,
  when: given,
  once: given,
  once_fmt: given,
  cron: given,
  returner: unsupported,
  after: given,
  return_config: noEffect,
  return_kwargs: noEffect,
  until: given,
  run_on_start: given,
  skip_during_range: given,
  run_after_skip_range: given,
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
