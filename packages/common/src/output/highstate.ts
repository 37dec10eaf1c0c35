import { str } from '../values/repr.ts';
import { dict, type Value } from '../values/value.ts';
import { stateEntries, type StateEntry } from './highstate/state-entry.ts';
import { fullLines, terseLines } from './highstate/state-lines.ts';
import { summaryLines } from './highstate/summary.ts';
import { nestedLines } from './nested.ts';
import type { Colour } from './palette.ts';
import { printable } from './printable.ts';
import type { Style } from './style.ts';

function entryLines(entry: StateEntry, style: Style): string[] {
  const clean = entry.result === true && !entry.changed;
  const hidesClean = !style.state_verbose || style.state_output_diff;
  if (clean && hidesClean && entry.warnings.length === 0) return [];
  const [mode, byId] = style.state_output.split('_');
  const terse =
    mode === 'terse' ||
    (mode === 'mixed' && entry.result !== false) ||
    (mode === 'changes' && clean);
  return (terse ? terseLines : fullLines)(byId ? { ...entry, name: entry.id } : entry, style);
}

function colourOfRun(entries: readonly StateEntry[]): Colour {
  if (entries.some(({ result }) => result === false)) return 'red';
  return entries.some(({ result }) => result === null) ? 'brightYellow' : 'green';
}

/** One minion's state run, as lines. Any other value is shown in the default format. */
export function highstateLines(id: string, run: Value, style: Style): string[] {
  const { paint } = style;
  if (Array.isArray(run)) {
    const errors = run.flatMap((error) => ['----------', `    ${str(error)}`]);
    const lines = [`${id}:`, '    Data failed to compile:', ...errors];
    return lines.map((line) => paint('brightRed', printable(line)));
  }
  const entries = stateEntries(run);
  if (!entries) return nestedLines(dict({ [id]: run }), { paint });
  return [
    paint(colourOfRun(entries), `${printable(id)}:`),
    ...entries.flatMap((entry) => entryLines(entry, style)),
    ...summaryLines(id, entries, style),
  ];
}
