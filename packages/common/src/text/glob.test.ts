import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesGlob } from './glob.ts';

test.for([
  ['[]]', ']', true],
  ['[!]]', 'a', true],
  ['[a-]', '-', true],
  ['[z-a]', 'm', false],
  ['[', '[', true],
  ['?', '😀', true],
  ['a*', 'a/.\nb', true],
] as const)('%s against %j', ([pattern, text, matches]) => {
  expect(matchesGlob(pattern, text)).toBe(matches);
});

test('it agrees with the regular expression that it stands for', () => {
  const word = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  fc.assert(
    fc.property(word('a', 'b', '*', '?', '[!a]'), word('a', 'b', 'c'), (pattern, text) => {
      const source = pattern.replaceAll('*', '.*').replaceAll('?', '.').replaceAll('!', '^');
      expect(matchesGlob(pattern, text)).toBe(new RegExp(`^${source}$`).test(text));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('many stars do not backtrack without end', () => {
  expect(matchesGlob(`${'*a'.repeat(40)}b`, 'a'.repeat(255))).toBe(false);
});
