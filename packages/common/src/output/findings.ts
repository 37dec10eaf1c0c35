import * as z from 'zod';
import { formatPlace } from '../errors/source-error.ts';
import { printable } from '../text/printable.ts';
import { someOf } from '../text/some-of.ts';
import { fields } from '../values/schemas.ts';
import { dict, type Dict, type Value } from '../values/value.ts';
import type { Colour, Paint } from './palette.ts';

const MINIONS_SHOWN = 5;

const finding = z.object({
  file: z.string().nullable(),
  line: z.int().nullable(),
  message: z.string(),
  /** In a check of several minions: those that it holds for. */
  minions: z.array(z.string()).optional(),
});
export type Finding = z.output<typeof finding>;

const findings = z.array(fields(finding));

/** What `state.check` gives. `unchecked` is what it could not look into. */
export const checkReport = fields(
  z.object({ errors: findings, warnings: findings, unchecked: findings, states: z.int() }),
);
export type CheckReport = z.output<typeof checkReport>;

export const SEVERITIES = ['errors', 'warnings', 'unchecked'] as const;
export type Severity = (typeof SEVERITIES)[number];

const LABELS: Readonly<Record<Severity, readonly [string, Colour]>> = {
  errors: ['error', 'red'],
  warnings: ['warning', 'yellow'],
  unchecked: ['not checked', 'cyan'],
};

export function reportAsValue(report: CheckReport): Dict {
  const lists = SEVERITIES.map((severity) => [severity, report[severity].map(dict)] as const);
  return dict({ ...Object.fromEntries(lists), states: report.states });
}

const whom = (minions: readonly string[] | undefined): string =>
  minions ? `\non ${someOf(minions, MINIONS_SHOWN)}` : '';

/** A report as compilers write theirs, or undefined when the value is not one. */
export function findingLines(value: Value, paint: Paint): string[] | undefined {
  const report = checkReport.safeParse(value).data;
  if (!report) return undefined;
  const lines = SEVERITIES.flatMap((severity) =>
    report[severity].map(({ file, line, message, minions }) => {
      const [label, colour] = LABELS[severity];
      const place = file === null ? '' : `${formatPlace({ file, line: line ?? undefined })}: `;
      const indented = (text: string): string => printable(text).replaceAll('\n', '\n    ');
      return `${indented(place)}${paint(colour, label)}: ${indented(message + whom(minions))}`;
    }),
  );
  const counts = SEVERITIES.map((severity) => `${severity}: ${report[severity].length}`);
  return [...lines, `states: ${report.states}, ${counts.join(', ')}`];
}
