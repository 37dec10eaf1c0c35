import { sql } from 'kysely';
import { describe, expect, onTestFinished, test, vi, type TestContext } from 'vitest';
import { encode } from '@brine/common/protocol/codec.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { need } from '../../../../test/support/needs.ts';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { createDatabase, POSTGRES_NEEDS } from '../../../../test/support/postgres.ts';
import { RecentVerdicts, select } from '../minions/targets.ts';
import { StoreLost } from './backend.ts';
import {
  advanceSent,
  allJobs,
  deliveriesOf,
  expireJobs,
  insertJob,
  markSent,
  readReturns,
  storeReturns,
  undoSend,
  type Delivery,
} from './jobs.ts';
import {
  allKeys,
  deleteKey,
  forgetMinion,
  keysChangedSince,
  lastKeyChange,
  putKey,
} from './keys.ts';
import { clearMinions, readMinions, saveMinions, type GivenData } from './minions.ts';
import { Store } from './store.ts';

/** Gives a function that opens one more handle on the same new store. */
async function newStore(t: TestContext, kind: string) {
  if (kind === 'PostgreSQL') need(t, ...POSTGRES_NEEDS);
  const database = kind === 'PostgreSQL' ? await createDatabase() : undefined;
  onTestFinished(() => database?.stop());
  const { config } = pillarTree({}, { database_url: database?.url }).loaded;
  return async () => {
    const store = await Store.open(config);
    onTestFinished(() => store.close());
    return store;
  };
}

const JID = '20260101000000000000';
const jobOf = (jid = JID) => ({ jid, spec: Buffer.from([0]), created: 1, deadline: 2 });
const sent = (minion: string): Delivery => ({ minion, status: 'sent', journal: 'j' });
const keyOf = (id: string) => ({ id, kind: 'brine', signing_key: `s-${id}`, curve_key: `c-${id}` });
const returnOf = (value: Uint8Array): Return => ({
  value,
  retcode: -3,
  success: true,
  out: 'nested',
  interrupted: false,
});

describe.for(['SQLite', 'PostgreSQL'])('on %s', (kind) => {
  test('a target reads only the minions that have changed, and sees each change', async (t) => {
    const open = await newStore(t, kind);
    const [store, other] = [await open(), await open()];
    const given = (id: string, role: string) => ({ id, grains: encode({ role }) });
    const save = (...rows: GivenData[]) => other.write((db) => saveMinions(db, rows));
    const matcher = compileTarget('role:db', 'grain');
    const verdicts = new RecentVerdicts().of('role:db');
    async function judge() {
      const matches = vi.fn(matcher.matches);
      const found = await select(store.db, { ...matcher, matches }, ['a', 'b'], verdicts);
      return { ...found, read: matches.mock.calls.map(([{ id }]) => id).sort() };
    }

    const pillar = encode({ port: 80 });
    await save({ ...given('a', 'web'), pillar }, given('a', 'db'), given('b', 'web'));
    expect(await judge()).toEqual({ matched: ['a'], unjudged: [], read: ['a', 'b'] });
    await save(given('a', 'db'), given('b', 'db'));
    expect(await judge()).toEqual({ matched: ['a', 'b'], unjudged: [], read: ['b'] });
    await save({ ...given('a', 'db'), pillar }, { ...given('b', 'db'), pillar });
    expect(await judge()).toEqual({ matched: ['a', 'b'], unjudged: [], read: ['b'] });
    await other.write((db) => clearMinions(db, ['a'], 'grains'));
    await other.write((db) => forgetMinion(db, 'b'));
    expect(await judge()).toEqual({ matched: [], unjudged: ['a', 'b'], read: [] });
    await save(given('b', 'web'));
    expect(await judge()).toEqual({ matched: [], unjudged: ['a'], read: ['b'] });
  });

  test('a write that fails leaves nothing, and costs no other in its commit', async (t) => {
    const store = await (await newStore(t, kind))();
    const confirmed: string[] = [];
    const outcomes = await Promise.allSettled(
      [
        ['a', JID],
        ['b', JID],
        ['c', '20260101000000000001'],
      ].map(([id, jid]) =>
        store.write(async (db) => {
          store.afterCommit(() => confirmed.push(id!));
          await putKey(db, keyOf(id!), 'accepted');
          await insertJob(db, jobOf(jid), []);
        }),
      ),
    );
    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(confirmed).toEqual(['a', 'c']);
    expect((await allKeys(store.db)).map(({ id }) => id)).toEqual(['a', 'c']);
  });

  test('returns of any size come back as they were given', async (t) => {
    const store = await (await newStore(t, kind))();
    const everyByte = Uint8Array.from({ length: 256 }, (_, n) => n);
    const values = Array.from({ length: 700 }, (_, n) =>
      Buffer.alloc(n % 100 ? n : 100_000, everyByte),
    );
    const ids = values.map((_, n) => `m${n}`);
    await store.write((db) => insertJob(db, jobOf(), [...ids, 'silent'].map(sent)));
    const returns = ids.map((minion, n) => ({ jid: JID, minion, ...returnOf(values[n]!) }));
    expect(await store.write((db) => storeReturns(db, returns))).toHaveLength(700);
    const read = new Map<string, object>();
    for await (const [id, { value, ...rest }] of readReturns(store.db, JID, [...ids, 'silent']))
      read.set(id, { ...rest, value: Buffer.from(value).toString('hex') });
    expect(read).toEqual(
      new Map(
        ids.map((id, n) => [id, { ...returnOf(values[n]!), value: values[n]!.toString('hex') }]),
      ),
    );
  });

  test('only the first return counts, and only from a minion that was sent the job', async (t) => {
    const store = await (await newStore(t, kind))();
    const queued: Delivery = { minion: 'queued', status: 'queued', journal: null };
    await store.write((db) => insertJob(db, jobOf(), [sent('web'), queued]));
    const given = ['web', 'web', 'queued', 'stranger'].map((minion, n) => ({
      jid: JID,
      minion,
      ...returnOf(Buffer.from([n + 1])),
    }));
    expect(await store.write((db) => storeReturns(db, given))).toEqual([given[0]]);
    expect(await store.write((db) => storeReturns(db, given.slice(1)))).toEqual([]);
    await store.write((db) => advanceSent(db, [{ jid: JID, minion: 'web', status: 'running' }]));
    const rows = await store.db.selectFrom('deliveries').selectAll().orderBy('minion').execute();
    expect(rows.map(({ status, value }) => [status, value?.[0]])).toEqual([
      ['queued', undefined],
      ['returned', 1],
    ]);
  });

  test('a job goes again only to its first journal, and is then not taken back', async (t) => {
    const store = await (await newStore(t, kind))();
    await store.write((db) => insertJob(db, jobOf(), ['same', 'other'].map(sent)));
    const offers = [
      { jid: JID, minion: 'same', journal: 'j', resend: 1 },
      { jid: JID, minion: 'other', journal: 'k', resend: 1 },
    ];
    expect(await store.write((db) => markSent(db, [{ ...offers[0], resend: 0 }]))).toEqual([]);
    expect(await store.write((db) => markSent(db, offers))).toEqual([{ jid: JID, minion: 'same' }]);
    for (const { minion } of offers)
      await store.write((db) => undoSend(db, jobOf(), minion, 'undelivered'));
    expect(await deliveriesOf(store.db, JID)).toEqual([
      { minion: 'other', status: 'undelivered', journal: null },
      sent('same'),
    ]);
  });

  test('keys list in one order, and their changes can be followed', async (t) => {
    const store = await (await newStore(t, kind))();
    for (const id of ['b', 'a-2', 'B', 'a1'])
      await store.write((db) => putKey(db, keyOf(id), 'pending'));
    expect((await allKeys(store.db)).map(({ id }) => id)).toEqual(['B', 'a-2', 'a1', 'b']);
    const last = await lastKeyChange(store.db);
    await store.write((db) => deleteKey(db, { ...keyOf('a1'), status: 'pending' }));
    await store.write((db) => putKey(db, keyOf('b'), 'accepted'));
    const { ids, keys } = await keysChangedSince(store.db, last);
    expect([ids.sort(), keys]).toEqual([['a1', 'b'], [{ ...keyOf('b'), status: 'accepted' }]]);
  });

  test('an old job expires unless an accepted minion may still return it', async (t) => {
    const store = await (await newStore(t, kind))();
    await store.write(async (db) => {
      await putKey(db, keyOf('web'), 'accepted');
      await insertJob(db, jobOf(), [sent('web')]);
      await insertJob(db, jobOf('20260101000000000001'), [sent('deleted')]);
    });
    expect(await store.write((db) => expireJobs(db, Date.now(), 10))).toBe(1);
    expect((await allJobs(store.db)).map(({ jid }) => jid)).toEqual([JID]);
  });
});

test('masters that open an empty database together, and write together, take turns', async (t) => {
  const open = await newStore(t, 'PostgreSQL');
  const stores = await Promise.all([open(), open(), open()]);
  await Promise.all(
    stores.map(async (store) => {
      for (let n = 0; n < 20; n += 1)
        await store.write(async (db) =>
          putKey(db, keyOf(`m${(await allKeys(db)).length}`), 'pending'),
        );
    }),
  );
  expect(await allKeys(stores[0].db)).toHaveLength(60);
});

test('a master that stalls within a write loses its turn, and is not tried again', async (t) => {
  const open = await newStore(t, 'PostgreSQL');
  const [stalled, other] = [await open(), await open()];
  let runs = 0;
  const writes = [
    stalled.write((db) => putKey(db, keyOf('stalled'), 'pending').then(() => (runs += 1))),
    stalled.write(() => other.write((db) => putKey(db, keyOf('other'), 'pending'))),
  ];
  for (const outcome of await Promise.allSettled(writes))
    expect(outcome).toMatchObject({ reason: expect.any(StoreLost) });
  expect([runs, (await allKeys(stalled.db)).map(({ id }) => id)]).toEqual([1, ['other']]);
});

test('a write that does not fit fails alone, and those that shared its commit are kept', async () => {
  const store = await Store.open(pillarTree({}).loaded.config);
  await sql`pragma max_page_count = 100`.execute(store.db);
  const sizes = { before: 10, large: 1e6, after: 10 };
  const outcomes = await Promise.allSettled(
    Object.entries(sizes).map(([id, size]) =>
      store.write((db) => saveMinions(db, [{ id, grains: new Uint8Array(size) }])),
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
