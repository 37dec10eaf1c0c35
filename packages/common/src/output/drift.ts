import * as z from 'zod';
import { printable } from '../text/printable.ts';
import { someOf } from '../text/some-of.ts';
import { anyValue, fields } from '../values/schemas.ts';
import { truthy, type Value } from '../values/value.ts';
import { changeLines, field } from './highstate/state-lines.ts';
import type { Colour, Paint } from './palette.ts';

export const DRIFT_STATUSES = ['failed', 'drifted', 'clean'] as const;
export type DriftStatus = (typeof DRIFT_STATUSES)[number];

const driftedState = z.object({
  id: z.string(),
  function: z.string(),
  name: z.string(),
  result: z.boolean().nullable(),
  comment: z.string(),
  changes: anyValue,
});

const group = z.object({
  status: z.enum(DRIFT_STATUSES),
  minions: z.array(z.string()),
  states: z.array(fields(driftedState)),
  errors: z.array(z.string()),
});

/** What `state.drift` gives. */
const driftReport = fields(
  z.object({ summary: z.map(z.string(), z.int()), groups: z.array(fields(group)) }),
);

const COLOURS: Readonly<Record<DriftStatus, Colour>> = {
  failed: 'red',
  drifted: 'brightYellow',
  clean: 'green',
};

function stateLines(state: z.output<typeof driftedState>, paint: Paint): string[] {
  const { id, name, result, comment, changes } = state;
  const own = [
    '----------',
    ...field('ID', id),
    ...field('Function', state.function),
    ...(name === id ? [] : field('Name', name)),
    ...(result === false ? field('Result', 'False') : []),
    ...field('Comment', comment.trim()),
    ...(truthy(changes) ? field('Changes', '') : []),
  ];
  return [
    ...own.map((line) => paint(result === false ? 'red' : 'cyan', line)),
    ...(truthy(changes) ? changeLines(changes, paint) : []),
  ];
}

function groupLines(shown: z.output<typeof group>, paint: Paint): string[] {
  const { status, minions, states, errors } = shown;
  const count = `${minions.length} ${minions.length === 1 ? 'minion' : 'minions'}`;
  return [
    paint(COLOURS[status], `${count} ${status}: ${printable(someOf(minions))}`),
    ...errors.flatMap((error) => field('Error', error)).map((line) => paint('red', line)),
    ...states.flatMap((state) => stateLines(state, paint)),
    '',
  ];
}

/** A report of drift for people, or undefined when the value is not one. */
export function driftLines(value: Value, paint: Paint): string[] | undefined {
  const report = driftReport.safeParse(value).data;
  if (!report) return undefined;
  const counts = Array.from(report.summary, ([label, count]) => `${label}: ${count}`);
  return [...report.groups.flatMap((each) => groupLines(each, paint)), counts.join(', ')];
}
