import { expect, test } from 'vitest';
import * as z from 'zod';
import { meaningOf, takes, typeOf } from './schema-types.ts';
import { anyValue, flag, numeric, oneOrMany, scalarText, whole } from './schemas.ts';

test.each([
  [scalarText.optional().describe('A.'), 'text'],
  [flag.default(false), 'True or False'],
  [whole, 'whole number'],
  [numeric.pipe(z.number().positive()), 'number'],
  [oneOrMany(scalarText).refine(Boolean), 'text or a list of them'],
  [
    z.union([z.boolean(), z.enum(['a', '']), scalarText, z.string()]),
    'True, False, `a`, empty text or text',
  ],
  [takes('a mode', anyValue.optional()).describe('A.'), 'a mode'],
  [anyValue, 'any value'],
  [z.custom(), undefined],
  [oneOrMany(z.custom()), undefined],
])('the type of a schema, in words: %#', (schema, type) => {
  expect(typeOf(schema)).toBe(type);
});

test('a description is found under a default, and leaves the shared schema alone', () => {
  expect(meaningOf(flag.describe('On.').default(true))).toBe('On.');
  expect(meaningOf(flag)).toBeUndefined();
});
