import { expect, onTestFinished, test, vi } from 'vitest';
import { encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { Dict } from '@brine/common/values/value.ts';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { EventBus } from '../events/bus.ts';
import { Store } from '../store/store.ts';
import { ScheduledRuns } from './scheduled-runs.ts';

test('the runs of a minion whose key is gone are forgotten within the hour', async () => {
  const { loaded, log } = pillarTree({}, { id: 'boss' });
  const store = await Store.open(loaded.config);
  onTestFinished(() => store.close());
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const runs = new ScheduledRuns({ store, events: new EventBus({ store, log }) });
  const call = encode({ fun: 'test.ping', args: [], kwargs: new Dict(), schedule: 'ping' });
  const returned = { value: encode(true), retcode: 0, success: true, out: 'nested' };
  const rememberedAfter = async (token) => {
    await runs.take('gone', { token, jid: newJid(), call, ...returned, interrupted: false });
    return store.db.selectFrom('scheduled_runs').select('token').execute();
  };
  expect(await rememberedAfter('a')).toEqual([{ token: 'a' }]);
  vi.advanceTimersByTime(3_600_000);
  expect(await rememberedAfter('b')).toEqual([]);
});
