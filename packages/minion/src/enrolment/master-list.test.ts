import { expect, test } from 'vitest';
import { inOrderOfTrial } from './master-list.ts';

test('masters are tried as listed, or with random_master in any order', () => {
  const orders = (random_master) =>
    new Set(
      Array.from({ length: 200 }, () =>
        inOrderOfTrial({ master: ['a', 'b'], random_master }).join(),
      ),
    );
  expect(orders(false)).toEqual(new Set(['a,b']));
  expect(orders(true)).toEqual(new Set(['a,b', 'b,a']));
});
