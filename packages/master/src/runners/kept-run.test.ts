import { expect, onTestFinished, test, vi } from 'vitest';
import { Dict } from '@brine/common/values/value.ts';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { findJob } from '../store/jobs.ts';
import { Store } from '../store/store.ts';
import { keepRun } from './kept-run.ts';
import { isAbandonedRun, LEASE_MS } from './run-queries.ts';

test('a run is not taken for abandoned for as long as it renews its lease', async () => {
  const { loaded, log } = pillarTree({}, { id: 'boss' });
  const store = await Store.open(loaded.config);
  onTestFinished(() => store.close());
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const jid = '20260101000000000000';
  const context = { store, config: loaded.config, log, jid, principal: { user: 'ann' } };
  const end = await keepRun(context, { fun: 'state.orch', args: [], kwargs: new Dict() });
  const hasLapsedLater = async () => {
    vi.advanceTimersByTime(2 * LEASE_MS);
    const job = await store.write((db) => findJob(db, jid));
    return isAbandonedRun({ status: 'running', journal: null }, job);
  };
  expect(await hasLapsedLater()).toBe(false);
  await end(new Dict(), 0);
  expect(await hasLapsedLater()).toBe(true);
});
