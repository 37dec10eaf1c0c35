// `--out=table` and `--out=profile`.
import { printable } from '../text/printable.ts';
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';
import { orchestrated } from './highstate/index.ts';
import { stateEntries } from './highstate/state-entry.ts';
import { nestedLines } from './nested.ts';
import type { Style } from './style.ts';

const INDENT = '    ';

/** The first row is the heading. A cell stays on one line, and numbers stand to the right. */
function tableLines(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(cell.replace(/\s*\n\s*/g, ' '))));
  const widths = (cells[0] ?? []).map((_, at) =>
    cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0),
  );
  const pad = (cell: string, at: number): string =>
    /^-?\d+(\.\d+)?$/.test(cell) ? cell.padStart(widths[at] ?? 0) : cell.padEnd(widths[at] ?? 0);
  const [heading = '', ...body] = cells.map((row) => `| ${row.map(pad).join(' | ')} |`);
  const rule = '-'.repeat(heading.length);
  return [rule, heading, rule, ...body, rule].map((line) => INDENT + line);
}

const isRecords = (value: Value): value is Dict[] =>
  Array.isArray(value) && value.length > 0 && value.every((item) => item instanceof Dict);

/** A list of mappings has a row for each, and a mapping of them also a column for its keys. */
function recordLines(value: Value): string[] | undefined {
  const records = value instanceof Dict ? [...value.values()] : value;
  if (!isRecords(records)) return undefined;
  const keys = [...new Set(records.flatMap((record) => [...record.keys()]))];
  const cell = (record: Dict, key: Value): string =>
    record.has(key) ? str(record.get(key) ?? null) : '';
  const rows = [keys.map(str), ...records.map((record) => keys.map((key) => cell(record, key)))];
  if (!(value instanceof Dict)) return tableLines(rows);
  const names = ['', ...Array.from(value.keys(), str)];
  return tableLines(rows.map((row, at) => [names[at] ?? '', ...row]));
}

/** The slowest state is last, where a terminal still shows it. */
function durationLines(run: Value): string[] | undefined {
  const entries = stateEntries(run)?.sort((a, b) => a.milliseconds - b.milliseconds);
  if (!entries?.length) return undefined;
  const total = entries.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  const rows = entries.map(({ name, fun, result, milliseconds }) => [
    name,
    fun,
    str(result),
    milliseconds.toFixed(3),
  ]);
  const table = tableLines([['name', 'mod.fun', 'result', 'duration (ms)'], ...rows]);
  return [...table, `${INDENT}${entries.length} states in ${total.toFixed(3)} ms`];
}

/** Each minion's answer as `tabulate` gives it. An answer that does not suit is shown as usual. */
function byMinion(
  data: Value,
  { paint }: Style,
  tabulate: (value: Value) => string[] | undefined,
): string[] {
  if (!(data instanceof Dict)) return tabulate(data) ?? nestedLines(data, { paint });
  return [...data].flatMap(([id, value]) => {
    const lines = tabulate(value);
    return lines
      ? [`${paint('cyan', printable(str(id)))}:`, ...lines]
      : nestedLines(new Dict([[id, value]]), { paint });
  });
}

export const asTables = (data: Value, style: Style): string[] => byMinion(data, style, recordLines);

export const asProfiles = (data: Value, style: Style): string[] =>
  byMinion(orchestrated(data) ?? data, style, durationLines);
