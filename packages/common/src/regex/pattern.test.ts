import fc from 'fast-check';
import { expect, test } from 'vitest';
import { awkwardText, SEEDED } from '../../../../test/support/arbitrary-values.ts';
import { compilePattern, escapePattern } from './pattern.ts';

const search = (pattern, text) => {
  const match = compilePattern(pattern).search(text);
  return match ? [match.text, ...match.groups] : null;
};

// Each row is one way in which a RegExp of the same text would differ from Python.
const SEARCHES = [
  ['a$', 'a\n', ['a']],
  ['a\\Z', 'a\n', null],
  ['(?m)^b', 'a\rb', null],
  ['a.b', 'a\rb', ['a\rb']],
  ['\\w+\\b', 'café!', ['café']],
  ['(?a)\\w+', 'café', ['caf']],
  ['\\d\\s', '٣\x1c', ['٣\x1c']],
  ['[^\\W\\d]+', '1é_2', ['é_']],
  ['\\B', '', null],
  ['[]a]+{}x{,2}', ']a{}xx', [']a{}xx']],
  ['\\-\\101\\0', '-A\0', ['-A\0']],
  ['(?i:a)b', 'AB Ab', ['Ab']],
  ['(?ia)[é-êk]', 'ÉK', ['K']],
  ['(?x) a [ ] b  # note', 'a b', ['a b']],
  ['(?P<q>["\'])(.*?)(?P=q)', `"a'b"`, [`"a'b"`, '"', "a'b"]],
  ['(a)?b\\1', 'b', null],
  ['(?:(a)|b)+', 'ab', ['ab', 'a']],
  ['x(a*)?', 'x', ['x', '']],
  ['(a*)+', 'a', ['a', '']],
  ['(<)?a(?(1)>|!)', '<a!', ['a!', null]],
  ['a++a|(?>b*)b', 'aabb', null],
  ['(?<=(.){2})c', 'abc', ['c', 'b']],
  ['^.$', '😀', ['😀']],
];

test.each(SEARCHES)('%j in %j', (pattern, text, wanted) => {
  expect(search(pattern, text)).toEqual(wanted);
});

test('match, fullmatch, findall and split', () => {
  expect(compilePattern('b').match('ab')).toBeUndefined();
  expect(compilePattern('a|ab').fullmatch('ab')?.text).toBe('ab');
  // A conditional has no native form.
  expect(compilePattern('(a)?(?(1)b*?|c)').fullmatch('abb')?.text).toBe('abb');
  expect(compilePattern('(a)?(?(1)b*?|c)').fullmatch('abc')).toBeUndefined();
  expect(compilePattern('|a').findall('a😀')).toEqual(['', 'a', '', '']);
  expect(
    compilePattern('(a)|(b)')
      .findall('ab')
      .map((pair) => [...pair]),
  ).toEqual([
    ['a', ''],
    ['', 'b'],
  ]);
  expect(compilePattern('(,)|;').split('a,b;c,d', 2)).toEqual(['a', ',', 'b', null, 'c,d']);
});

test('replacements', () => {
  expect(compilePattern('(?P<n>a)(x)?').sub('\\g<n>\\2\\g<0>$&\\.\\n', 'a')).toBe('aa$&\\.\n');
  expect(compilePattern('x*').subn('-', 'axb')).toEqual(['-a--b-', 4]);
  expect(compilePattern('a').sub(({ start }) => String(start), 'aaa', 2)).toBe('01a');
  expect(() => compilePattern('a').sub('\\1', '')).toThrow('there is no group 1');
  expect(() => compilePattern('a').sub('C:\\dir', '')).toThrow('bad escape \\d');
});

test.each([
  ['(a', 'closing parenthesis'],
  ['*.conf', 'nothing to repeat'],
  ['[z-a]', 'bad character range'],
  ['\\p{L}', 'bad escape \\p'],
  ['(?<n>a)', '(?P<name>'],
  ['a(?i)', 'must come first'],
  ['(?<=a+)b', 'fixed width'],
  ['\\N{DASH}', 'not supported'],
  ['('.repeat(500), 'nest over 200'],
])('refuses %#', (pattern, message) => expect(() => compilePattern(pattern)).toThrow(message));

test('a pattern that must be walked does not overflow the stack on a long text', () => {
  const text = 'line\n'.repeat(20_000);
  expect(compilePattern('(.*\\n?)*').match(text)?.end).toBe(text.length);
});

test('escaped text matches itself, whatever the flags', () => {
  const matchesItself = (text, verbose) => {
    expect(compilePattern(escapePattern(text), { verbose }).fullmatch(text)?.text).toBe(text);
  };
  fc.assert(fc.property(awkwardText, fc.boolean(), matchesItself), SEEDED);
});
