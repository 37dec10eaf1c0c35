import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Turns } from './turns.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('slow tasks make way, up to the limits for one owner and for all', async () => {
  const turns = new Turns({ ordinary: 1, total: 3, perOwner: 2, slowAfterMs: 10 });
  const ends = new Map();
  for (const name of ['a1', 'a2', 'a3', 'b1', 'c1']) {
    void turns.take(name[0], () => new Promise((resolve) => ends.set(name, resolve)));
  }
  const startedAfter = async (ms) => {
    await vi.advanceTimersByTimeAsync(ms);
    return [...ends.keys()].join();
  };
  expect(await startedAfter(9)).toBe('a1');
  expect(await startedAfter(100)).toBe('a1,a2,b1');
  ends.get('b1')();
  expect(await startedAfter(100)).toBe('a1,a2,b1,c1');
  ends.get('a1')();
  expect(await startedAfter(0)).toBe('a1,a2,b1,c1,a3');
});
