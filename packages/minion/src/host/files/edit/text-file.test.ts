import { describe, expect, test } from 'vitest';
import { dict } from '@brine/common/values/value.ts';
import { blockEdit } from './block.ts';
import { CommentedLines } from './comment.ts';
import { setKeys } from './key-value.ts';
import { lineEdit } from './line.ts';
import { replaceEdit } from './replace.ts';
import { applyEdit, type TextEdit } from './text-file.ts';

const adding = { append_if_not_found: true, prepend_if_not_found: false };
const keyRules = {
  ...adding,
  separator: '=',
  count: 1,
  key_ignore_case: false,
  value_ignore_case: false,
};
const replacing = { ...adding, count: 0, flags: { multiline: true }, backslash_literal: false };

/** Each edit, and what it makes of the first line, `a=1`. */
const EDITS: [string, TextEdit, string][] = [
  ['replace', replaceEdit({ ...replacing, pattern: '^a=.*$', repl: 'a=2' }), 'a=2\n'],
  ['line', lineEdit({ mode: 'ensure', after: '^a=1$', content: 'b', indent: true }), 'a=1\nb\n'],
  [
    'start',
    lineEdit({ mode: 'insert', location: 'start', content: 'b', indent: true }),
    'b\na=1\n',
  ],
  ['comment', (raw) => new CommentedLines('^a=1$', '#').comment(raw), '#a=1\n'],
  [
    'keyvalue',
    (raw) => setKeys(raw, dict({ a: 2 }), keyRules, { rows: [], changedLines: 0 }),
    'a=2\n',
  ],
  [
    'block',
    blockEdit({
      marker_start: '<',
      marker_end: '>',
      content: 'b',
      append_if_not_found: false,
      prepend_if_not_found: true,
    }),
    '<\nb\n>\na=1\n',
  ],
];

const SAVINGS: Record<string, (text: string) => Buffer> = {
  'UTF-8': (text) => Buffer.from(text),
  'Latin-1': (text) => Buffer.from(text, 'latin1'),
  CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  'a byte order mark': (text) => Buffer.from(`\ufeff${text}`),
  'no final newline': (text) => Buffer.from(text.slice(0, -1)),
  'mixed endings': (text) => Buffer.from(text.replace(/\n$/, '\r\n')),
};

describe.for(EDITS)('%s', ([, edit, expected]) => {
  test.for(Object.entries(SAVINGS))('keeps the rest of a file with %s, and settles', ([, save]) => {
    const once = applyEdit(save('a=1\nvoilà\n'), edit);
    expect(once).toEqual(save(`${expected}voilà\n`));
    expect(applyEdit(once, edit)).toEqual(once);
  });
});

test('an indented line is not added again', () => {
  const edit = lineEdit({ mode: 'ensure', after: 'a', content: 'voilà', indent: true });
  const once = applyEdit(Buffer.from('  a\n'), edit);
  expect(applyEdit(once, edit).toString()).toBe('  a\n  voilà\n');
});
