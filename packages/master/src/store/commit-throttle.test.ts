import { expect, test } from 'vitest';
import { CommitThrottle } from './commit-throttle.ts';

/** The rest after each commit, when each has so many writes and begins `gap` after it may. */
function rests(writes: number[], { ms = 2, gap = 0 } = {}) {
  const throttle = new CommitThrottle();
  return writes.map((count) => {
    const began = throttle.restUntil + gap;
    throttle.committed(count, began, began + ms);
    return throttle.restUntil - began - ms;
  });
}

test('a lone writer never rests, nor do crowds that are far apart', () => {
  expect(rests([1, 1, 1, 1, 1, 1])).toEqual([0, 0, 0, 0, 0, 0]);
  expect(rests([9, 9, 9, 9, 9, 9], { gap: 60 })).toEqual([0, 0, 0, 0, 0, 0]);
});

test('a stream rests in step with its commits, up to a limit, until it thins', () => {
  expect(rests([9, 9, 9, 9, 9, 1, 1])).toEqual([0, 0, 0, 8, 8, 8, 0]);
  expect(rests([9, 9, 9, 9], { ms: 500 })).toEqual([0, 0, 0, 60]);
});
