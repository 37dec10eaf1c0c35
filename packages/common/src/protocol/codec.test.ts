import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scalars, SEEDED, valuesOf } from '../../../../test/support/arbitrary-values.ts';
import { repr } from '../values/repr.ts';
import { Dict } from '../values/value.ts';
import { decode, encode } from './codec.ts';
import { Malformed } from './scan.ts';

const values = valuesOf(scalars);
function expectBack(value) {
  expect(repr(decode(encode(value)))).toBe(repr(value));
}

test('any value comes back as it went', () => {
  fc.assert(fc.property(values, expectBack), SEEDED);
});

test('integers and lengths come back at the edge of each width', () => {
  for (const bits of [4, 5, 7, 8, 15, 16, 31, 32, 52]) {
    for (const edge of [2 ** bits - 1, 2 ** bits, 2 ** bits + 1]) {
      expect(decode(encode([edge, -edge]))).toEqual([edge, -edge]);
      if (bits > 16 || bits === 15 || edge > 2 ** bits) continue;
      const numbers = Array.from({ length: edge }, (_, i) => i);
      const sized = [
        'x'.repeat(edge),
        Buffer.alloc(edge, 'x'),
        numbers,
        new Dict(numbers.map((n) => [`${n}`, n])),
      ];
      expect(isDeepStrictEqual(decode(encode(sized)), sized)).toBe(true);
    }
  }
});

test('text of any length keeps a leading byte order mark', () => {
  const texts = [0, 40, 100, 253, 300, 70_000].map((length) => `\ufeff${'é'.repeat(length)}`);
  const data = [...texts, new Dict(texts.map((text) => [text, text]))];
  expect(decode(encode(data))).toEqual(data);
});

test('a message that is cut short or has a byte changed is read, or refused as malformed', () => {
  const property = fc.property(values, fc.nat(), fc.nat(255), (value, place, byte) => {
    const bytes = encode(value);
    const at = place % bytes.length;
    expect(() => decode(bytes.subarray(0, at))).toThrow(Malformed);
    bytes[at] = byte;
    try {
      decode(bytes);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
    }
  });
  fc.assert(property, SEEDED);
});
