import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEEDED } from '../../../../../test/support/arbitrary-values.ts';
import { describeChange, unifiedDiff } from './diff.ts';

const textOf = (lines: (string | number)[]) => lines.map((line) => `${line}\n`).join('');
const numbers = (count: number) => Array.from({ length: count }, (_, at) => at);

test('a diff turns the old text into the new', () => {
  const texts = fc.array(fc.constantFrom(...'abcde'), { maxLength: 40, size: 'max' }).map(textOf);
  const property = fc.property(texts, texts, (before, after) => {
    expect(applyPatch(before, unifiedDiff(before, after))).toBe(after);
  });
  fc.assert(property, SEEDED);
});

test('changes up to six lines apart share a hunk', () => {
  const hunks = (gap: number) =>
    unifiedDiff(textOf(['a', ...numbers(gap), 'b']), textOf(['A', ...numbers(gap), 'B'])).match(
      /^@@.*/gm,
    );
  expect(hunks(6)).toEqual(['@@ -1,8 +1,8 @@']);
  expect(hunks(7)).toEqual(['@@ -1,4 +1,4 @@', '@@ -6,4 +6,4 @@']);
});

test('the longest run is kept, even where a shorter diff exists', () => {
  const diff = unifiedDiff(textOf([...'XYa1b2c']), textOf([...'a3b4cXY']));
  expect(diff.split('\n').filter((row) => row.startsWith(' '))).toEqual([' X', ' Y']);
});

test('a long file with changes all through it still gets a tight diff', () => {
  const before = numbers(30_000);
  const diff = unifiedDiff(textOf(before), textOf(before.map((n) => (n % 10 ? n : `${n}!`))));
  expect(diff.match(/^-\d/gm)).toHaveLength(3000);
  expect(diff.match(/^\+\d/gm)).toHaveLength(3000);
});

test('content that is not text, or is huge, is not shown', () => {
  const text = Buffer.from('a\n');
  expect(describeChange(text, Buffer.from([0, 1]))).toBe('Replace text file with binary file');
  expect(describeChange(text, Buffer.alloc(9 * 2 ** 20, 'a'))).toBe('Replace large text file');
});
