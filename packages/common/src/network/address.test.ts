import { isIP } from 'node:net';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { versionOf } from './address.ts';

test('an address has the version that Node gives it', () => {
  const groups = ['', '', '0', '1', 'ffff', '00000', 'g', '1.2.3.4', '01.2.3.4', '256.1.1.1', ']'];
  const texts = fc
    .array(fc.constantFrom(...groups), { minLength: 1, maxLength: 9 })
    .map((parts) => parts.join(':'));
  const property = fc.property(texts, (text) => (versionOf(text) ?? 0) === isIP(text));
  fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(['::1', '::1.2.3.4', '1.2.3.4', '::1]/', 'fe80::1%lo'].map(versionOf)).toEqual([
    6,
    6,
    4,
    undefined,
    undefined,
  ]);
});
