import { expect, onTestFinished, test } from 'vitest';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { Store } from '../store/store.ts';
import { addListener, addRelayed, nextRelayed } from './relay-queries.ts';

test('events between masters are not stored in clear', async () => {
  const store = await Store.open(pillarTree({}).loaded.config);
  onTestFinished(() => store.close());
  await store.write(async (db) => {
    await addListener(db, { id: 'ear', master: 'b', tagmatch: '*' });
    await addRelayed(db, { listener: 'ear', sender: 'a', n: 1, news: Buffer.from('hunter2') });
  });
  const rows = await nextRelayed(store.db, 'ear', 10);
  expect(rows.map(({ news }) => Buffer.from(news).includes('hunter2'))).toEqual([false]);
});
