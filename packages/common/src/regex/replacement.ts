import { Cursor } from './cursor.ts';
import type { Syntax } from './syntax.ts';

/** Plain text, and the numbers of the groups to put between. */
export type Replacement = readonly (string | number)[];

function readEscape(cursor: Cursor, { groupCount, names }: Syntax): string | number {
  const name = cursor.take(/g<([^>]+)>/y)?.[1] ?? cursor.groupNumber()?.toString();
  if (name !== undefined) {
    const index = /^\d+$/.test(name) ? Number(name) : names.get(name);
    if (index === undefined || index > groupCount) throw cursor.fault(`there is no group ${name}`);
    return index;
  }
  // Unlike in a pattern, a backslash before punctuation stays.
  return cursor.done || !cursor.take(/(?![a-zA-Z\d\\])/y) ? cursor.escaped() : '\\';
}

/** Reads a replacement in Python's syntax: `\1`, `\g<name>`, `\n`. A `$` is plain text. */
export function parseReplacement(template: string, syntax: Syntax): Replacement {
  const cursor = new Cursor(template, 'replacement');
  const parts: (string | number)[] = [];
  while (!cursor.done) {
    parts.push(
      cursor.skip('\\') ? readEscape(cursor, syntax) : (cursor.take(/[^\\]+/y)?.[0] ?? ''),
    );
  }
  return parts;
}
