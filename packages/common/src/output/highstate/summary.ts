import { printable } from '../../text/printable.ts';
import type { Style } from '../style.ts';
import type { StateEntry } from './state-entry.ts';

/** States that ran side by side count as the longest of them. */
function totalTime(entries: readonly StateEntry[], width: number): string {
  let [inTurn, aside] = [0, 0];
  for (const { parallel, milliseconds } of entries) {
    if (parallel) aside = Math.max(aside, milliseconds);
    else inTurn += milliseconds;
  }
  const total = inTurn + aside;
  const [amount, unit] = total > 999 ? [total / 1000, 's'] : [total, 'ms'];
  return `Total run time: ${amount.toFixed(3).padStart(width)} ${unit}`;
}

export function summaryLines(host: string, entries: readonly StateEntry[], style: Style): string[] {
  const { paint } = style;
  const count = (test: (entry: StateEntry) => boolean): number => entries.filter(test).length;
  const failed = count(({ result }) => result === false);
  const pending = count(({ result }) => result === null);
  const changed = count((entry) => entry.changed);
  const warned = count(({ warnings }) => warnings.length > 0);
  const largest = Math.max(failed, pending, warned, entries.length - failed - pending);
  const width = 'Succeeded: '.length + (entries.length > 0 ? String(largest).length : 0);
  const rule = paint('cyan', '-'.repeat(width));
  const row = (label: string, amount: number): string =>
    `${label}: ${String(amount).padStart(width - label.length - 2)}`;
  const details = [
    ...(pending > 0 ? [paint('brightYellow', `unchanged=${pending}`)] : []),
    ...(changed > 0 ? [paint('green', `changed=${changed}`)] : []),
  ].join(', ');
  return [
    '',
    paint('cyan', `Summary for ${printable(host)}`),
    rule,
    paint('green', row('Succeeded', entries.length - failed)) + (details && ` (${details})`),
    paint(failed > 0 ? 'red' : 'cyan', row('Failed', failed)),
    ...(warned > 0 ? [paint('brightRed', row('Warnings', warned))] : []),
    rule,
    paint('cyan', `Total states run: ${String(entries.length).padStart(width - 7)}`),
    ...(style.state_output_profile ? [paint('cyan', totalTime(entries, width - 5))] : []),
  ];
}
