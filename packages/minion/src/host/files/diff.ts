import { isUtf8 } from 'node:buffer';
import { commonRuns, type Region } from './common-runs.ts';
import { bytesOf, headOf, sizeOf, type Body } from './content.ts';

const CONTEXT = 3;
export const MAX_DIFF_BYTES = 8 * 2 ** 20;

/** The lines of a text, each with its ending. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The edits, grouped into one hunk where their context lines would touch. */
function hunksOf(before: readonly string[], after: readonly string[]): [Region, ...Region[]][] {
  const hunks: [Region, ...Region[]][] = [];
  let [a, b] = [0, 0];
  const end = { a: before.length, b: after.length, size: 0 };
  for (const run of [...commonRuns(before, after), end]) {
    if (run.a > a || run.b > b) {
      const edit = { a, aEnd: run.a, b, bEnd: run.b };
      const hunk = hunks.at(-1);
      if (hunk && a - (hunk.at(-1)?.aEnd ?? 0) <= 2 * CONTEXT) hunk.push(edit);
      else hunks.push([edit]);
    }
    [a, b] = [run.a + run.size, run.b + run.size];
  }
  return hunks;
}

function range(start: number, end: number): string {
  return end - start === 1 ? `${end}` : `${end === start ? start : start + 1},${end - start}`;
}

/** The rows of a unified diff, as Python writes them: no dates, no note of a missing newline. */
export function diffRows(
  before: readonly string[],
  after: readonly string[],
  [oldName, newName] = ['', ''],
): string[] {
  const rows: string[] = [];
  const add = (mark: string, lines: readonly string[], from: number, to: number): void => {
    for (const line of lines.slice(from, to)) rows.push(mark + line);
  };
  for (const hunk of hunksOf(before, after)) {
    const [first, last] = [hunk[0], hunk.at(-1) ?? hunk[0]];
    const [lead, tail] = [Math.min(CONTEXT, first.a), Math.min(CONTEXT, before.length - last.aEnd)];
    const [start, end] = [first.a - lead, last.aEnd + tail];
    rows.push(`@@ -${range(start, end)} +${range(first.b - lead, last.bEnd + tail)} @@\n`);
    let done = start;
    for (const { a, aEnd, b, bEnd } of hunk) {
      add(' ', before, done, a);
      add('-', before, a, aEnd);
      add('+', after, b, bEnd);
      done = aEnd;
    }
    add(' ', before, done, end);
  }
  return rows.length > 0 ? [`--- ${oldName}\n`, `+++ ${newName}\n`, ...rows] : [];
}

export function unifiedDiff(before: string, after: string, names?: [string, string]): string {
  return diffRows(linesOf(before), linesOf(after), names).join('');
}

export function isText(body: Body): boolean {
  const head = headOf(body, 512);
  const text = head.toString();
  const odd = text.match(/\ufffd/g)?.length ?? 0;
  return !head.includes(0) && odd <= head.length * 0.3;
}

function shown(body: Body): string {
  const bytes = bytesOf(body);
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

/** A diff of two different contents, or a sentence where a diff would be of no use. */
export function describeChange(before: Body, after: Body, names?: [string, string]): string {
  const [from, to] = [before, after].map((body) => (isText(body) ? 'text' : 'binary'));
  if (from !== to) return `Replace ${from} file with ${to} file`;
  if (from === 'binary') return 'Replace binary file';
  if (Math.max(sizeOf(before), sizeOf(after)) > MAX_DIFF_BYTES) return 'Replace large text file';
  return unifiedDiff(shown(before), shown(after), names) || 'Replace the encoding of a text file';
}
