import { printable } from '../../text/printable.ts';
import { repr, str } from '../../values/repr.ts';
import { Dict, type Value } from '../../values/value.ts';
import { linesOf, nestedLines } from '../nested.ts';
import type { Colour, Paint } from '../palette.ts';
import type { Style } from '../style.ts';
import type { StateEntry } from './state-entry.ts';

/** The column at which each field's value starts. */
export const MARGIN = 14;

const DIFF_COLOURS: Readonly<Record<string, Colour>> = { '-': 'red', '+': 'green', '@': 'cyan' };

function colourOf({ result, changed }: StateEntry): Colour {
  if (result === null) return 'brightYellow';
  return result ? (changed ? 'cyan' : 'green') : 'red';
}

function diffLines(changes: Value): string[] {
  if (!(changes instanceof Dict)) return [];
  return [...changes].flatMap(([key, value]) =>
    key === 'diff' && typeof value === 'string' && /^@@ /m.test(value)
      ? linesOf(value).map(printable)
      : diffLines(value),
  );
}

export function changeLines(changes: Value, paint: Paint): string[] {
  const inDiff = new Set(diffLines(changes));
  const withDiffs: Paint = (colour, text) => {
    if (!inDiff.has(text)) return paint(colour, text);
    const own = DIFF_COLOURS[text.charAt(0)];
    return own ? paint(own, text) : text;
  };
  return nestedLines(changes, { paint: withDiffs, indent: MARGIN });
}

export function field(label: string, text: string): string[] {
  return printable(text)
    .split('\n')
    .map((line, i) => (i === 0 ? `${label}: ` : '').padStart(MARGIN) + line);
}

function warningLines({ warnings }: StateEntry, paint: Paint): string[] {
  if (warnings.length === 0) return [];
  return field('Warnings', warnings.join('\n')).map((line) => paint('brightRed', line));
}

/** `changes` are the lines that show its changes. */
export function fullLines(entry: StateEntry, changes: string[], style: Style): string[] {
  const { paint, state_output_profile } = style;
  const { id, name, started, duration } = entry;
  const timed = state_output_profile && started !== undefined;
  // A name of several lines is a script, which reads best as it was written.
  const oneField = (label: string, text: string): string =>
    `${label}: `.padStart(MARGIN) + printable(text);
  const own = [
    '----------',
    oneField('ID', id),
    oneField('Function', entry.fun),
    ...(name === id ? [] : [oneField('Name', name)]),
    oneField('Result', repr(entry.result)),
    ...field('Comment', entry.comment.trim()),
    ...(timed ? [oneField('Started', started), oneField('Duration', `${str(duration)} ms`)] : []),
    oneField('Changes', '  '),
  ];
  return [
    ...own.map((line) => paint(colourOf(entry), line)),
    ...changes,
    ...warningLines(entry, paint),
  ];
}

export function terseLines(entry: StateEntry, { paint, state_output_profile }: Style): string[] {
  const { result, changed, started, duration } = entry;
  const word = result === null ? 'Differs' : !result ? 'Failed' : changed ? 'Changed' : 'Clean';
  const timed = state_output_profile && started !== undefined;
  const times = timed ? ` - Started: ${started} - Duration: ${str(duration)} ms` : '';
  const line = `  Name: ${entry.name} - Function: ${entry.fun} - Result: ${word}${times}`;
  return [paint(colourOf(entry), printable(line)), ...warningLines(entry, paint)];
}
