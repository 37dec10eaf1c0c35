import { expect, onTestFinished, test, vi } from 'vitest';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { Store } from '../store/store.ts';
import { runClaimed } from './claimed-run.ts';
import { countByStage, findReaction } from './queries.ts';

test("a reaction's runner keeps its lease while it runs, and nobody else runs it", async () => {
  const { loaded } = pillarTree({}, { id: 'boss' });
  const store = await Store.open(loaded.config);
  onTestFinished(() => store.close());
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const row = { id: 'r', master: 'm', stage: 'runner', source: 'web', weight: 1 };
  await store.db
    .insertInto('reactions')
    .values({ ...row, work: Buffer.of(1) })
    .execute();
  const again = vi.fn();
  await runClaimed(store, 'r', async () => {
    vi.advanceTimersByTime(60_000);
    await runClaimed(store, 'r', again);
    expect((await findReaction(store.db, 'r')).lease).toBeGreaterThan(Date.now());
    expect(await countByStage(store.db)).toEqual(new Map([['started', 1]]));
    return { jid: '1', value: null, retcode: 0 };
  });
  expect(again).not.toHaveBeenCalled();
  expect(await countByStage(store.db)).toEqual(new Map());
});
