import { BrineError } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { linesOf } from '../diff.ts';
import { lineParameters } from '../parameters.ts';
import {
  fromRaw,
  toRaw,
  trimEnd,
  trimStart,
  withFinalNewline,
  withoutEnding,
  type TextEdit,
} from './text-file.ts';

type LineChange = Arguments<typeof lineParameters>;

/** The numbers of the lines that hold `wanted`, as a pattern or as plain text. */
function matching(lines: readonly string[], wanted: string | undefined): number[] {
  if (!wanted) return [];
  const pattern = compilePattern(wanted, { dotAll: true });
  return lines
    .map(fromRaw)
    .flatMap((line, at) => (line.includes(wanted) || pattern.search(line) ? [at] : []));
}

function boundary(
  lines: string[],
  change: LineChange,
  side: 'before' | 'after',
): number | undefined {
  const [at, another] = matching(lines, change[side]);
  if (another === undefined) return at;
  throw new BrineError(`Found more than expected occurrences in "${side}" expression`);
}

/** The content as a whole line, indented as `model` is. */
function lineLike(model: string | undefined, { content = '', indent }: LineChange): string {
  const raw = toRaw(content);
  const line = indent && model !== undefined ? /^[ \t]*/.exec(model)?.[0] + trimStart(raw) : raw;
  return line.endsWith('\n') ? line : trimEnd(line) + (model?.endsWith('\r\n') ? '\r\n' : '\n');
}

const sameWords = (one: string, other: string): boolean =>
  trimStart(trimEnd(one)) === trimStart(trimEnd(other));

/** Inserts `line` at `at`, unless it is already the neighbour on the given side. */
function insert(lines: string[], at: number, line: string, side: 'above' | 'below'): void {
  const size = linesOf(line).length;
  const there =
    side === 'above' ? lines.slice(Math.max(at - size, 0), at) : lines.slice(at, at + size);
  if (there.length === 0 || !sameWords(there.join(''), line)) lines.splice(at, 0, line);
}

function ensureBetween(lines: string[], after: number, before: number, change: LineChange): void {
  const line = lineLike(lines[after], change);
  const between = lines.slice(after + 1, before);
  if (between.some((other) => sameWords(other, line)) || sameWords(between.join(''), line)) return;
  if (before <= after || between.length > 1) {
    throw new BrineError('Found more than one line between boundaries "before" and "after".');
  }
  lines.splice(after + 1, between.length, line);
}

function place(lines: string[], change: LineChange): void {
  const ensure = change.mode === 'ensure';
  if (!ensure && change.location) {
    const line = lineLike(undefined, change);
    if (change.location === 'start') return insert(lines, 0, line, 'below');
    return insert(lines, lines.length, line, 'above');
  }
  const [before, after] = [boundary(lines, change, 'before'), boundary(lines, change, 'after')];
  if (before !== undefined) {
    if (ensure && after !== undefined) return ensureBetween(lines, after, before, change);
    const model = lines[ensure ? before - 1 : before] ?? '';
    return insert(lines, before, lineLike(model, change), 'above');
  }
  if (after !== undefined) return insert(lines, after + 1, lineLike(lines[after], change), 'below');
  if (change.before ?? change.after)
    throw new BrineError('Neither before or after was found in file');
  throw new BrineError(
    ensure
      ? 'Wrong conditions? Unable to ensure line without knowing where to put it before and/or after.'
      : 'On insert either "location" or "before/after" conditions are required.',
  );
}

function editLines(lines: string[], change: LineChange): string[] {
  if (change.mode === 'ensure' || change.mode === 'insert') {
    place(lines, change);
    return lines;
  }
  const anchored = change.before !== undefined || change.after !== undefined;
  const [at] = matching(lines, change.match || (anchored ? undefined : change.content));
  if (at === undefined) return lines;
  if (change.mode === 'delete') return lines.filter((line) => line !== lines[at]);
  return lines.with(at, lineLike(lines[at], change));
}

export function lineEdit(change: LineChange): TextEdit {
  if (change.mode !== 'delete' && change.content === undefined) {
    throw new BrineError("Content can only be empty if mode is ['delete']");
  }
  return (raw) => {
    const whole = withFinalNewline(raw);
    const lines = linesOf(whole);
    const last = lines.at(-1);
    const edited = editLines(lines, change);
    const lostLast = change.mode === 'delete' && edited.at(-1) !== last;
    return whole === raw || lostLast ? edited.join('') : withoutEnding(edited.join(''));
  };
}
