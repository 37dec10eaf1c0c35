import { printable } from '../../text/printable.ts';
import { str } from '../../values/repr.ts';
import { Dict, dict, type Value } from '../../values/value.ts';
import { nestedLines } from '../nested.ts';
import type { Colour } from '../palette.ts';
import type { Style } from '../style.ts';
import { stateEntries, type StateEntry } from './state-entry.ts';
import { changeLines, fullLines, MARGIN, terseLines } from './state-lines.ts';
import { summaryLines } from './summary.ts';

/** The runs, by host, in the value of `state.orchestrate`. */
export function orchestrated(value: Value | undefined): Dict | undefined {
  if (!(value instanceof Dict) || value.get('outputter') !== 'highstate') return undefined;
  const runs = value.get('data');
  return runs instanceof Dict ? runs : undefined;
}

/** The runs, by host, that a step of orchestration has for its changes. */
function runsWithin(changes: Value): Dict | undefined {
  if (!(changes instanceof Dict)) return undefined;
  const runs = changes.get('out') === 'highstate' ? changes.get('ret') : undefined;
  return runs instanceof Dict ? runs : orchestrated(changes.get('return'));
}

/** A step counts as a change only if one of its runs made one, though they are shown anyway. */
function madeChanges({ changes, changed }: StateEntry): boolean {
  const runs = runsWithin(changes);
  if (!runs) return changed;
  return [...runs.values()].some((run) => stateEntries(run)?.some(madeChanges));
}

function changesOf({ changes, changed }: StateEntry, style: Style): string[] {
  const runs = runsWithin(changes);
  if (!runs) return changed ? changeLines(changes, style.paint) : [];
  const margin = ' '.repeat(MARGIN);
  return [...runs]
    .flatMap(([id, run]) => highstateLines(str(id), run, style))
    .map((line) => margin + line.replaceAll('\n', `\n${margin}`));
}

function entryLines(entry: StateEntry, style: Style): string[] {
  const clean = entry.result === true && !entry.changed;
  const hidesClean = !style.state_verbose || style.state_output_diff;
  if (clean && hidesClean && entry.warnings.length === 0) return [];
  const [mode, byId] = style.state_output.split('_');
  const terse =
    mode === 'terse' ||
    (mode === 'mixed' && entry.result !== false) ||
    (mode === 'changes' && clean);
  const shown = byId ? { ...entry, name: entry.id } : entry;
  return terse ? terseLines(shown, style) : fullLines(shown, changesOf(entry, style), style);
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
  // What is kept of an orchestration, as `jobs.lookup_jid` gives it.
  const kept = run instanceof Dict ? orchestrated(run.get('return'))?.get(id) : undefined;
  if (kept !== undefined) return highstateLines(id, kept, style);
  const entries = stateEntries(run);
  if (!entries) return nestedLines(dict({ [id]: run }), { paint });
  const counted = entries.map((entry) => ({ ...entry, changed: madeChanges(entry) }));
  return [
    paint(colourOfRun(entries), `${printable(id)}:`),
    ...entries.flatMap((entry) => entryLines(entry, style)),
    ...summaryLines(id, counted, style),
  ];
}
