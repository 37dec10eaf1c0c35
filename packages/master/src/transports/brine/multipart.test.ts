import { expect, test } from 'vitest';
import { unaccounted } from './multipart.ts';

const MB = 2 ** 20;
const accused = (megabytes: number[], peers: [number, number][]) =>
  unaccounted(
    megabytes.map((size) => ({ address: '', inode: '', bytes: size * MB })),
    peers.map(([before, after]) => [before * MB, after * MB]),
  ).map(({ bytes }) => bytes / MB);

test('only a connection whose bytes were not delivered is accused', () => {
  expect(
    accused(
      [500, 90, 16],
      [
        [490, 500],
        [10, 80],
      ],
    ),
  ).toEqual([]);
  expect(
    accused(
      [500, 100],
      [
        [499, 499],
        [0, 0],
      ],
    ),
  ).toEqual([100]);
  expect(accused([600, 500], [[499, 499]])).toEqual([600]);
  expect(accused([510, 500], [[499, 499]])).toEqual([510]);
});
