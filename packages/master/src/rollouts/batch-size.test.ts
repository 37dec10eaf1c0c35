import { expect, test } from 'vitest';
import { parseBatchSize } from './batch-size.ts';

test.each([
  ['3', 100, 3],
  ['50%', 3, 1],
  ['%50', 5, 2],
  ['1%', 3, 1],
  ['2.5%', 200, 5],
  ['29%', 100, 29],
  ['250%', 4, 4],
  [' 10% ', 0, 1],
])('%j of %i minions is %i', (text, minions, size) => {
  expect(parseBatchSize(text)(minions)).toBe(size);
});

test.each(['', '0', '0%', '-1', '1.5', '%5%', 'ten', '1e3', '5 %'])('%j is refused', (text) => {
  expect(() => parseBatchSize(text)).toThrow('is not a batch size');
});
