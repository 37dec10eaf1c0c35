import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Turns } from './turns.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('a slow task makes way for the next, up to the total', async () => {
  const turns = new Turns({ ordinary: 1, total: 3, slowAfterMs: 10 });
  const ends = new Map();
  for (const name of 'abcde') {
    void turns.take(() => new Promise((resolve) => ends.set(name, resolve)));
  }
  const startedAfter = async (ms) => {
    await vi.advanceTimersByTimeAsync(ms);
    return [...ends.keys()].join('');
  };
  expect(await startedAfter(9)).toBe('a');
  expect(await startedAfter(100)).toBe('abc');
  ends.get('a')();
  ends.get('b')();
  expect(await startedAfter(0)).toBe('abcd');
  ends.get('d')();
  expect(await startedAfter(0)).toBe('abcde');
});
