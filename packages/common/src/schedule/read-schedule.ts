import { BrineError } from '../errors/error.ts';
import { warnOnce, type Log } from '../log/log.ts';
import { str } from '../values/repr.ts';
import { flag } from '../values/schemas.ts';
import { Dict, type Value } from '../values/value.ts';
import { SETTINGS } from './keys.ts';
import { readScheduledJob, type ScheduledJob } from './scheduled-job.ts';

export interface Schedule {
  readonly jobs: ReadonlyMap<string, ScheduledJob>;
  /** By name, why each of the others cannot be run. */
  readonly faults: ReadonlyMap<string, string>;
}

/** A job's own settings win over the schedule's, but it cannot turn a disabled schedule on. */
function withSettings(job: Value, schedule: Dict): Value {
  if (!(job instanceof Dict)) return job;
  const whole = new Dict(job);
  for (const key of SETTINGS) whole.set(key, job.get(key) ?? schedule.get(key) ?? null);
  const enabled = schedule.get('enabled') ?? true;
  return flag.safeParse(enabled).data ? whole : whole.set('enabled', enabled);
}

/** The jobs of a `schedule` mapping. One that is at fault is logged, and left out. */
export function readSchedule(schedule: Dict, whens: Dict, log: Log): Schedule {
  const jobs = new Map<string, ScheduledJob>();
  const faults = new Map<string, string>();
  for (const [key, job] of schedule) {
    const name = str(key);
    if (SETTINGS.includes(name)) continue;
    const warn = (message: string): void => warnOnce(log, `the scheduled job ${name}: ${message}`);
    try {
      jobs.set(name, readScheduledJob(name, withSettings(job, schedule), { whens, warn }));
    } catch (error) {
      if (!(error instanceof BrineError)) throw error;
      faults.set(name, error.message);
      warnOnce(log, `the scheduled job ${name} will not run: ${error.message}`);
    }
  }
  return { jobs, faults };
}
