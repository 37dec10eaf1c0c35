import { expect, test } from 'vitest';
import { compare, equals } from './compare.ts';
import { repr } from './repr.ts';
import { Dict, Float, tuple } from './value.ts';

test('keys that Python holds equal are one key, which keeps its first form', () => {
  const mapping = new Dict([
    [1, 'a'],
    ['1', 'b'],
    [true, 'c'],
    [new Float(1), 'd'],
    [tuple([1, 'x']), 'e'],
  ]);
  expect(repr(mapping)).toBe("{1: 'd', '1': 'b', (1, 'x'): 'e'}");
  expect(mapping.get(tuple([true, 'x']))).toBe('e');
  mapping.delete(true);
  expect(repr(mapping.set(true, 'f'))).toBe("{'1': 'b', (1, 'x'): 'e', True: 'f'}");
  expect(() => mapping.set([], 1)).toThrow("unhashable type: 'list'");
});

test.for([
  [1, '1.0'],
  [-0, '-0.0'],
  [1e15, '1000000000000000.0'],
  [1e16, '1e+16'],
  [0.0001, '0.0001'],
  [1.5e-7, '1.5e-07'],
] as const)('the float %d prints as %s', ([value, text]) => {
  expect(repr(new Float(value))).toBe(text);
});

test('text is quoted as Python quotes it', () => {
  expect(repr(["it's", 'é\n\x1b\u00a0', `'"`])).toBe(String.raw`["it's", 'é\n\x1b\xa0', '\'"']`);
});

test('comparison follows Python', () => {
  expect([equals(2n ** 60n, new Float(2 ** 60)), equals([1], tuple([1])), equals('1', 1)]).toEqual([
    true,
    false,
    false,
  ]);
  expect(compare('\uffff', '😀')).toBeLessThan(0);
  expect(() => compare('1', 1)).toThrow("'<' not supported between instances of 'str' and 'int'");
});
