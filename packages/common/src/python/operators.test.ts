import fc from 'fast-check';
import { expect, test } from 'vitest';
import { equals } from '../values/compare.ts';
import { Float, integer, tuple } from '../values/value.ts';
import { divide, floorDivide, negate, power } from './arithmetic.ts';
import { formatValue } from './format-spec.ts';
import { parseInteger, round, toFloat } from './numbers.ts';
import { add, comparisons, modulo, multiply, subtract } from './operators.ts';
import { length, slice } from './sequences.ts';

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 3, numRuns: 500 });

const small = fc.integer({ min: -12, max: 12 });
const nearUnsafe = small.map((n) => integer(2n ** 53n + BigInt(n)));
const whole = fc.oneof(small, nearUnsafe, fc.maxSafeInteger(), fc.bigInt().map(integer));
const divisor = whole.filter((n) => n !== 0);
const float = fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => new Float(n));
const text = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '😀', '\uffff') });
const sequence = fc.oneof(text, fc.array(small), fc.array(small).map(tuple));

test('integer arithmetic is exact, and gives each integer in its one form', () =>
  holds(whole, whole, (a, b) => {
    expect(add(a, b)).toBe(integer(BigInt(a) + BigInt(b)));
    expect(subtract(a, b)).toBe(integer(BigInt(a) - BigInt(b)));
    expect(multiply(a, b)).toBe(integer(BigInt(a) * BigInt(b)));
    expect(power(a, 2)).toBe(multiply(a, a));
    expect(negate(a)).toBe(subtract(0, a));
  }));

test('// and % fit together, and the remainder has the sign of the divisor', () =>
  holds(whole, divisor, (a, b) => {
    const rest = modulo(a, b);
    expect(add(multiply(floorDivide(a, b), b), rest)).toBe(a);
    expect(b > 0 ? rest >= 0 && rest < b : rest <= 0 && rest > b).toBe(true);
  }));

test('floats that hold integers divide as the integers do', () =>
  holds(fc.integer(), small.filter(Boolean), (a, b) => {
    for (const operator of [floorDivide, modulo, divide]) {
      const result = operator(new Float(a), b);
      expect(result instanceof Float && equals(result, operator(a, b))).toBe(true);
    }
  }));

test('/ rounds once, however large the integers', () =>
  holds(fc.integer({ min: 1 }), fc.integer({ min: 1 }), divisor, (a, b, scale) => {
    expect(divide(multiply(a, scale), multiply(b, scale))).toEqual(new Float(a / b));
  }));

test('exactly one of <, == and > holds', () => {
  const pairs = [fc.oneof(whole, float, fc.boolean()), text, fc.array(small)].map((kind) =>
    fc.tuple(kind, kind),
  );
  holds(fc.oneof(...pairs), ([a, b]) => {
    expect(['<', '==', '>'].filter((operator) => comparisons[operator](a, b))).toHaveLength(1);
    expect(comparisons['<='](a, b)).toBe(comparisons['>='](b, a));
  });
});

test('slices part and reverse a sequence', () =>
  holds(sequence, small, (items, at) => {
    expect(add(slice(items, [null, at]), slice(items, [at, null]))).toStrictEqual(items);
    expect(slice(slice(items, [null, null, -1]), [null, null, -1])).toStrictEqual(items);
    expect(length(multiply(items, at))).toBe(length(items) * Math.max(0, at));
  }));

test('text and numbers never add or order', () =>
  holds(text, fc.oneof(whole, float), (a, b) => {
    expect(() => add(a, b)).toThrow('unsupported operand types');
    expect(() => comparisons['<'](a, b)).toThrow('not supported');
  }));

test('formatted numbers read back', () =>
  holds(whole, float, (n, x) => {
    expect(parseInteger(modulo('%#x', n), 0)).toBe(n);
    expect(parseInteger(formatValue(n, '_b'), 2)).toBe(n);
    expect(toFloat(modulo('%.17g', x))).toEqual(x);
    expect(toFloat(formatValue(x, '.3f'))).toEqual(round(x, 3));
  }));
