import * as z from 'zod';
import { takes } from '../values/schema-types.ts';
import { numeric, oneOrMany, scalarText, whole } from '../values/schemas.ts';
import { positive } from './shared.ts';

export const returnerName = z
  .string()
  .regex(/^\w[\w-]{0,99}$/, "expected a returner's name, such as syslog");

function splitNames(given: readonly (string | false)[]): string[] {
  const names = given.flatMap((item) => (item ? item.split(',') : []));
  return [...new Set(names.map((name) => name.trim()).filter(Boolean))];
}

/** A list of names, or text with commas between them. False and empty text name none. */
export const returnerNames = takes(
  'text or a list of them',
  oneOrMany(z.union([z.literal(false), scalarText], "expected a returner's name"))
    .transform(splitNames)
    .pipe(z.array(returnerName)),
).default([]);

/** The values of `master_job_cache` whose tables the master fills with a copy of its jobs. */
export const JOB_CACHES: readonly unknown[] = ['pgjsonb', 'postgres'];

const sharedKeys = { schedule_returner: returnerNames, returner_backlog_mb: positive.default(256) };

export const masterReturnerKeys = {
  ...sharedKeys,
  event_return: returnerNames,
  event_return_whitelist: oneOrMany(scalarText).default([]),
  event_return_blacklist: oneOrMany(scalarText).default([]),
  event_return_queue: whole.pipe(z.number().min(0, 'expected 0 or more')).default(0),
  event_return_queue_max_seconds: numeric
    .pipe(z.number().min(0, 'expected 0 or more').max(86_400, 'expected a day at most'))
    .default(0),
};

export const minionReturnerKeys = { ...sharedKeys, return: returnerNames };
