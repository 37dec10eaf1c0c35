import fc from 'fast-check';
import { Dict, Float, integer, type Value } from '../../packages/common/src/values/value.ts';

export const SEEDED = { seed: 20_240_131, numRuns: 400 };

const PIECES = [
  ...'word yes 0644 1.5 12:30 ~ 2024-01-31 --- <<'.split(' '),
  'x'.repeat(30),
  ...Array.from('   \n\t\r:#-?,[]{}\'"\\*&!|>%@=é😀\x85\u2028\ufeff\0'),
];

/** Text that is full of what means something to a parser. */
export const awkwardText = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 25 });

export const scalars: fc.Arbitrary<Value> = fc.oneof(
  { arbitrary: awkwardText, weight: 4 },
  fc.constantFrom(null, true, false),
  fc.bigInt().map(integer),
  fc.double({ noNaN: true }).map((value) => new Float(value)),
);

export function mappingsOf(keys: fc.Arbitrary<Value>, values: fc.Arbitrary<Value>) {
  return fc.array(fc.tuple(keys, values), { maxLength: 4 }).map((pairs) => new Dict(pairs));
}

export function valuesOf(keys: fc.Arbitrary<Value>, leaves = scalars, depth = 3) {
  if (depth === 0) return leaves;
  const inner: fc.Arbitrary<Value> = valuesOf(keys, leaves, depth - 1);
  return fc.oneof(leaves, fc.array(inner, { maxLength: 4 }), mappingsOf(keys, inner));
}
