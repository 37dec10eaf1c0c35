import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEEDED } from '../../../../test/support/arbitrary-values.ts';
import { backtrack } from './backtrack.ts';
import { limitPatterns, TooCostly } from './cost.ts';
import { parsePattern } from './parse.ts';
import { compilePattern } from './pattern.ts';

const { pattern } = fc.letrec<{ pattern: string }>((tie) => ({
  pattern: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom('a', 'b', '.', '', '$'),
    fc.tuple(tie('pattern'), fc.constantFrom('', '|'), tie('pattern')).map((all) => all.join('')),
    fc
      .tuple(
        fc.constantFrom('(', '(?:', '(?>', '(?='),
        tie('pattern'),
        fc.constantFrom(')', ')*', ')+', ')?', ')*?', '){2}', '){1,3}', '){2,}'),
      )
      .map((all) => all.join('')),
  ),
}));
const text = fc.string({ unit: fc.constantFrom('a', 'b', 'c'), maxLength: 5 });
const samples = fc.sample(fc.tuple(pattern, text), { ...SEEDED, numRuns: 5000 });
const searchAll = () =>
  samples.map(([source, within]) =>
    backtrack(parsePattern(source, {}), within, [0, within.length]),
  );
const unlimited = searchAll();
limitPatterns();

test('remembering what has failed changes no match', () => {
  expect(searchAll()).toEqual(unlimited);
});

test.for(['^([a-z0-9]+-?)+\\.com$', '(a*)*b', '(a|aa)+b', '(?:a?){40}b', '.*.*.*.*.*.*.*.*.*b'])(
  '%s, which backtracks without end in V8, gets its answer',
  (source) => {
    expect(compilePattern(source).search('a'.repeat(40))).toBeUndefined();
    expect(compilePattern(source).search(`${'a'.repeat(40)}b.com`)).toBeDefined();
  },
);

test.for(['(a+)+\\1b', `${'(a|a)'.repeat(40)}b`])('%s is given up', (source) => {
  expect(() => compilePattern(source).match('a'.repeat(60))).toThrow(TooCostly);
});

test.for([
  'version=(.*)',
  '(?m)^\\s*version\\s*=\\s*(\\S+)$',
  '\\w+=(\\d\\.\\d)',
  '(?s).*=(.*)\\n',
])('%s gets its answer in a long text', (source) => {
  const long = `${'some other line of text\n'.repeat(10_000)}version=1.2\n`;
  expect(compilePattern(source).search(long)?.group(1)).toBe('1.2');
});
