import { randomInt } from 'node:crypto';
import * as z from 'zod';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { oneLine, oneWord } from '../parameters.ts';

/** Each field with the span that `random` draws from. Every month has 28 days. */
const RANGES = {
  minute: [0, 59],
  hour: [0, 23],
  daymonth: [1, 28],
  month: [1, 12],
  dayweek: [0, 6],
} as const;
export const TIME_FIELDS = ['minute', 'hour', 'daymonth', 'month', 'dayweek'] as const;
export type Times = Record<(typeof TIME_FIELDS)[number], string>;

export interface Job {
  /** The five times, or one word such as `@reboot`. */
  readonly when: readonly string[];
  readonly cmd: string;
  readonly identifier: string | null;
  readonly comment: string | null;
  readonly commented: boolean;
}

export const isSpecial = ({ when }: Job): boolean => when.length === 1;

const time = oneWord.transform((text) => text.toLowerCase()).default('*');
export const timeParameters = {
  minute: time.describe(
    "The minute, as in a crontab: `5`, `*/10` or `0,30`. `random`, or a span such as `'10:20'`, picks one value and keeps it in later runs.",
  ),
  hour: time.describe('The hour, from 0 to 23, in any form that `minute` takes.'),
  daymonth: time.describe(
    'The day of the month, in any form that `minute` takes. `random` picks from 1 to 28.',
  ),
  month: time.describe('The month, from 1 to 12, in any form that `minute` takes.'),
  dayweek: time.describe(
    'The day of the week, from 0 for Sunday to 6, in any form that `minute` takes.',
  ),
};
export const specialTime = oneWord.pipe(
  z.string().startsWith('@', 'expected a word such as @daily'),
);
export const cronCommand = oneLine.pipe(z.string().min(1, 'expected a command'));
export const jobIdentifier = oneLine.transform((text) => text || null).nullable();
export const variableName = oneWord.pipe(
  z.string().regex(/^[^#@=][^=]*$/, "expected a variable's name"),
);
export const variableText = oneLine.default('');

export const noteParameters = {
  commented: flag
    .default(false)
    .describe('Keep the job in the crontab, but commented out so that it does not run.'),
  // Normalised to the form in which a comment is read back from the crontab.
  comment: scalarText
    .transform((text) =>
      text
        .trimEnd()
        .split('\n')
        .map((line) => line.replace(/^[# ]+/, '').trimEnd())
        .join('\n'),
    )
    .optional()
    .describe(
      'A comment to write above the job, which may have several lines. Without it, an existing comment is kept.',
    ),
};

export interface WantedJob extends Partial<Times> {
  readonly special?: string;
  readonly cmd: string;
  readonly identifier: string | null;
  readonly comment?: string;
  readonly commented: boolean;
}

/** For `random` and `LOW:HIGH`, a value is drawn once and kept in later runs. */
function chooseTime(field: keyof Times, wanted = '*', current = '*'): string {
  const bounds = /^(\d{1,2}):(\d{1,2})$/.exec(wanted)?.slice(1).map(Number);
  if (!bounds && wanted !== 'random') return wanted;
  const span = bounds ?? RANGES[field];
  const [low, high] = [Math.min(...span), Math.max(...span)];
  const fits = bounds ? Number(current) >= low && Number(current) <= high : current !== '*';
  return fits ? current : String(randomInt(low, high + 1));
}

/** The job to write. What `wanted` does not specify is kept from `current`. */
export function resolveJob(wanted: WantedJob, current?: Job): Job {
  const { special, cmd, identifier, commented } = wanted;
  const times = current && !isSpecial(current) ? current.when : [];
  const when = special
    ? [special]
    : TIME_FIELDS.map((field, i) => chooseTime(field, wanted[field], times[i]));
  return { when, cmd, identifier, commented, comment: wanted.comment ?? current?.comment ?? null };
}
