import { isUtf8 } from 'node:buffer';
import { printable } from '../text/printable.ts';
import { compare, compareText } from '../values/compare.ts';
import { str } from '../values/repr.ts';
import { Dict, magnitude, type Value } from '../values/value.ts';
import type { Paint } from './palette.ts';

export interface NestedOptions {
  readonly paint: Paint;
  readonly indent?: number;
  /** Paints the keys red. */
  readonly failed?: boolean;
}

/** The lines of a text, without an empty last one. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n|[\n\r]/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

function sortedEntries(mapping: Dict): [Value, Value][] {
  const entries = [...mapping];
  const numeric = entries.every(([key]) => magnitude(key) !== undefined);
  return entries.sort(([a], [b]) => (numeric ? compare(a, b) : compareText(str(a), str(b))));
}

/** Salt's default output, a line an element: keys sorted, four spaces a level. */
export function nestedLines(root: Value, { paint, indent = 0, failed }: NestedOptions): string[] {
  const lines: string[] = [];
  const keyColour = failed ? 'red' : 'cyan';

  function addMapping(mapping: Dict, margin: string): void {
    if (margin) lines.push(margin + paint(keyColour, '----------'));
    for (const [key, item] of sortedEntries(mapping)) {
      lines.push(
        `${margin}${paint(keyColour, printable(str(key)).replaceAll('\n', `\n${margin}`))}:`,
      );
      add(item, `${margin}    `, '');
    }
  }

  function addList(items: Value[], margin: string): void {
    for (const item of items) {
      const nests = item instanceof Dict || Array.isArray(item);
      if (nests) lines.push(margin + paint(failed ? 'red' : 'green', '|_'));
      add(item, nests ? `${margin}  ` : margin, '- ');
    }
  }

  function add(value: Value, margin: string, bullet: string): void {
    if (value instanceof Dict) return addMapping(value, margin);
    if (Array.isArray(value)) return addList(value, margin);
    const isText = value instanceof Uint8Array && isUtf8(value);
    const text = isText ? Buffer.from(value).toString() : str(value);
    const colour = isText || typeof value === 'string' ? 'green' : 'brightYellow';
    for (const [i, line] of linesOf(text).entries()) {
      lines.push(
        margin + paint(colour, (i ? ' '.repeat(bullet.length) : bullet) + printable(line)),
      );
    }
  }

  add(root, ' '.repeat(indent), '');
  return lines;
}
