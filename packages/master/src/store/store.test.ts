import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { readMinions, saveMinion } from './minions.ts';
import { Store } from './store.ts';

test('a write that does not fit fails alone, and those that shared its commit are kept', async () => {
  const store = await Store.open(pillarTree({}).loaded.config);
  await sql`pragma max_page_count = 100`.execute(store.db);
  const sizes = { before: 10, large: 1e6, after: 10 };
  const outcomes = await Promise.allSettled(
    Object.entries(sizes).map(([id, size]) =>
      store.write((db) => saveMinion(db, id, { grains: new Uint8Array(size) })),
    ),
  );
  expect(outcomes).toMatchObject([
    { status: 'fulfilled' },
    { reason: { message: expect.stringContaining('disk is full') } },
    { status: 'fulfilled' },
  ]);
  const kept = await readMinions(store.db, Object.keys(sizes), []);
  expect(kept.map(({ id }) => id).sort()).toEqual(['after', 'before']);
  await store.close();
});
