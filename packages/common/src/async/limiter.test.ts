import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Limiter } from './limiter.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('a slow task makes way for the next, up to the total', async () => {
  const limiter = new Limiter(1, { slow: { afterMs: 10, spare: 2 } });
  const ends = new Map();
  for (const name of 'abcde') {
    void limiter.run(() => new Promise((resolve) => ends.set(name, resolve)));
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
  const limiter = new Limiter(4, { holdBack: { tasks: 2, ms: 10 } });
  let started = 0;
  const startedAfter = async (more, ms) => {
    for (let i = 0; i < more; i += 1) void limiter.run(() => new Promise(() => (started += 1)));
    await vi.advanceTimersByTimeAsync(ms);
    return started;
  };
  expect(await startedAfter(3, 9)).toBe(1);
  expect(await startedAfter(1, 0)).toBe(2);
  expect(await startedAfter(0, 1)).toBe(3);
});

test('tasks with one key run in order, past a failure, and do not crowd out another key', async () => {
  const limiter = new Limiter(2);
  const ends = new Map();
  for (const name of ['a1', 'a2', 'a3', 'b1', 'c1']) {
    const task = () => new Promise((_, reject) => ends.set(name, reject));
    limiter.runInOrder(name[0], task).catch(() => {});
  }
  const startedAfter = async (name) => {
    ends.get(name)?.(new Error('failed'));
    await vi.advanceTimersByTimeAsync(0);
    return [...ends.keys()].join(' ');
  };
  expect(await startedAfter('nothing')).toBe('a1 b1');
  expect(await startedAfter('a1')).toBe('a1 b1 c1');
  expect(await startedAfter('b1')).toBe('a1 b1 c1 a2');
  expect(await startedAfter('c1')).toBe('a1 b1 c1 a2');
  expect(await startedAfter('a2')).toBe('a1 b1 c1 a2 a3');
});

test('an abort cancels a task that waits, and not one that runs', async () => {
  const [limiter, stop, never] = [new Limiter(1), new AbortController(), vi.fn()];
  const first = () => new Promise((resolve) => setTimeout(resolve, 5, 'ran'));
  const results = [first, never].map((task) => limiter.runUnlessAborted(stop.signal, task));
  stop.abort();
  await vi.advanceTimersByTimeAsync(5);
  expect(await Promise.all(results)).toEqual(['ran', undefined]);
  expect(never).not.toHaveBeenCalled();
});

test('a long line of tasks that throw at once all settle, and leave their keys free', async () => {
  const limiter = new Limiter(1);
  const fail = () => {
    throw new Error('the session has ended');
  };
  void limiter.run(() => new Promise((resolve) => setTimeout(resolve, 10)));
  const reasons = [];
  for (let i = 0; i < 20_000; i += 1)
    limiter.runInOrder(`web${i}`, fail).catch(({ message }) => reasons.push(message));
  await vi.advanceTimersByTimeAsync(10);
  expect(reasons.length).toBe(20_000);
  expect(new Set(reasons)).toEqual(new Set(['the session has ended']));
});

test('a task waits for every earlier one that holds a key which overlaps one of its own', async () => {
  const limiter = new Limiter(Infinity, { overlap: (a, b) => a.startsWith(b) || b.startsWith(a) });
  const ends = new Map();
  const tasks = { a: ['/x/1'], b: ['/y'], c: ['/x', '/y/1'], d: ['/x/2'], e: [] };
  for (const [name, keys] of Object.entries(tasks))
    void limiter.runInOrder(keys, () => new Promise((resolve) => ends.set(name, resolve)));
  const startedAfter = async (name) => {
    ends.get(name)?.();
    await vi.advanceTimersByTimeAsync(0);
    return [...ends.keys()].join('');
  };
  expect(await startedAfter('nothing')).toBe('abe');
  expect(await startedAfter('a')).toBe('abe');
  expect(await startedAfter('b')).toBe('abec');
  expect(await startedAfter('c')).toBe('abecd');
});
