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

test('a few tasks run one at a time, until they have waited long or are many', async () => {
  const patience = { tasks: 2, ms: 10 };
  const turns = new Turns({ ordinary: 4, total: 4, slowAfterMs: 1000, patience });
  let started = 0;
  const startedAfter = async (more, ms) => {
    for (let i = 0; i < more; i += 1) void turns.take(() => new Promise(() => (started += 1)));
    await vi.advanceTimersByTimeAsync(ms);
    return started;
  };
  expect(await startedAfter(3, 9)).toBe(1);
  expect(await startedAfter(1, 0)).toBe(2);
  expect(await startedAfter(0, 1)).toBe(3);
});
