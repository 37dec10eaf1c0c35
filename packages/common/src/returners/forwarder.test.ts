import { expect, onTestFinished, test, vi } from 'vitest';
import { logTo } from '../log/log.ts';
import { Forwarder, type Entry } from './forwarder.ts';

/** A backlog in memory, whose sink refuses any batch for which `refuses` is true. */
function setUp(ids: string[], refuses: (batch: string[]) => boolean) {
  const entryOf = (id: string): Entry => ({ id, item: Buffer.from(id) });
  const [waiting, taken, logged] = [new Set(ids), [] as string[], [] as string[]];
  const forwarder = new Forwarder({
    label: 'the sink',
    log: logTo('error', (_, text) => logged.push(text)),
    backlog: {
      oldest: async (after) => [...waiting].filter((id) => id > after).map(entryOf),
      newest: async () => [...waiting].map(entryOf).at(-1),
      remove: async (entries) => entries.forEach(({ id }) => waiting.delete(id)),
      exclusively: (work) => work(),
    },
    async send(items) {
      const batch = items.map(String);
      if (refuses(batch)) throw new Error('refused');
      taken.push(...batch);
    },
  });
  return { forwarder, waiting, taken, logged };
}

test('a sink that is down loses nothing, and later gets it all in order', async () => {
  let isDown = true;
  const { forwarder, waiting, taken } = setUp(['a', 'b', 'c'], () => isDown);
  await expect(forwarder.forward()).rejects.toThrow('refused');
  expect(waiting.size).toBe(3);
  isDown = false;
  await forwarder.forward();
  expect([taken, waiting.size]).toEqual([['a', 'b', 'c'], 0]);
});

test('items that a working sink refuses are kept, hold back no others, and are tried again', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  let bad = ['b', 'c'];
  const { forwarder, waiting, taken, logged } = setUp(['a', 'b', 'c', 'd', 'e', 'f'], (batch) =>
    batch.some((id) => bad.includes(id)),
  );
  await forwarder.forward();
  expect(taken.toSorted()).toEqual(['a', 'd', 'e', 'f']);
  expect([...waiting]).toEqual(['b', 'c']);
  expect(logged).toHaveLength(2);
  bad = [];
  await vi.advanceTimersToNextTimerAsync();
  expect(waiting.size).toBe(0);
});

test('refused items at both ends do not shut in those between', async () => {
  const { forwarder, taken } = setUp(['a', 'b', 'c'], (batch) => batch.join() !== 'b');
  await expect(forwarder.forward()).rejects.toThrow('refused');
  await expect(forwarder.forward()).rejects.toThrow('refused');
  expect(taken).toEqual(['b']);
});

test('an item is not set aside because the sink came back just after it', async () => {
  let tries = 0;
  const { forwarder, taken, logged } = setUp(['a', 'b'], () => (tries += 1) <= 2);
  await forwarder.forward();
  expect([taken.toSorted(), logged]).toEqual([['a', 'b'], []]);
});
