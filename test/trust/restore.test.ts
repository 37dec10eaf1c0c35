import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { encode } from '../../packages/common/src/protocol/codec.ts';
import { Fleet, run } from '../support/fleet.ts';
import { stoppedAfter, withStore } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { enrol, newKeys } from '../support/peer.ts';
import { createDatabase, POSTGRES_NEEDS } from '../support/postgres.ts';

const IDS = ['deleted', 'kept', 'offline', 'rejected'];

/** A master with accepted keys, backed up. */
async function backedUp(t: TestContext) {
  const fleet = await stoppedAfter(
    t,
    Fleet.start({}, {}, { config: { database_url: undefined, auto_accept: false } }),
  );
  const data = join(fleet.master.root, 'var/lib/brine/master');
  const keys = new Map(IDS.map((id) => [id, newKeys()]));
  for (const [id, own] of keys) await enrol(fleet, id, own);
  await fleet.key('-y', '-A');
  await fleet.master.stop();
  cpSync(data, `${data}.backup`, { recursive: true });
  await fleet.master.start();
  const restore = () => {
    rmSync(`${data}.old`, { recursive: true, force: true });
    renameSync(data, `${data}.old`);
    cpSync(`${data}.backup`, data, { recursive: true });
  };
  const listed = async () => (await fleet.key('--out=json', '-L')).json();
  return { fleet, data, keys, restore, listed };
}

test.concurrent('a restored backup admits no key that was revoked since', async (t) => {
  const { fleet, keys, restore, listed } = await backedUp(t);
  await fleet.key('-y', '-d', 'deleted');
  await fleet.key('-y', '--include-accepted', '-r', 'rejected');
  await fleet.master.stop();
  await fleet.key('-y', '-d', 'offline');
  restore();
  await fleet.master.start();
  expect(await listed()).toMatchObject({ minions: ['kept'], minions_rejected: ['rejected'] });

  // A key that is accepted again stays so.
  await enrol(fleet, 'deleted', keys.get('deleted')!);
  await fleet.key('-y', '-a', 'deleted');
  await fleet.master.stop();
  await fleet.master.start();
  expect((await listed()).minions).toEqual(['deleted', 'kept']);
});

test.concurrent(
  'without the record of revoked keys, a restored store waits for the operator',
  async (t) => {
    const { fleet, data, restore, listed } = await backedUp(t);
    await fleet.master.stop();
    restore();
    const record = join(`${data}-revocations`, 'keys.jsonl');
    rmSync(record);
    for (let tries = 0; tries < 2; tries += 1) {
      const { code, stderr } = await run(fleet.master.command('brine-master'));
      expect([code, stderr]).toEqual([
        1,
        expect.stringContaining(`Copy the folder ${data}-revocations `),
      ]);
    }
    writeFileSync(record, '');
    await fleet.master.start();
    expect((await listed()).minions).toEqual(IDS);
  },
);

test.concurrent('a restored backup revives no approval that was withdrawn since', async (t) => {
  const tree = { 'pillar/top.sls': "base: {'G@role:db': [db]}", 'pillar/db.sls': 'db: s3cret' };
  const fleet = await stoppedAfter(
    t,
    Fleet.start({ a: {}, b: {} }, tree, { config: { database_url: undefined } }),
  );
  const data = join(fleet.master.root, 'var/lib/brine/master');
  await fleet.ask('*', 'grains.setval', 'role', 'db');
  expect(await fleet.ask('*', 'pillar.item', 'db')).toEqual({
    a: { db: 's3cret' },
    b: { db: 's3cret' },
  });
  await fleet.master.stop();
  cpSync(data, `${data}.backup`, { recursive: true });
  await fleet.master.start();
  await fleet.ask('a', 'grains.setval', 'role', 'web');
  await fleet.minion('b').call('grains.setval', 'role', 'web');
  await fleet.runner('pillar.approve', 'b');
  await fleet.master.stop();
  rmSync(data, { recursive: true });
  renameSync(`${data}.backup`, data);
  await fleet.master.start();
  for (const id of ['a', 'b']) {
    expect((await fleet.minion(id).call('pillar.items')).json()).toEqual({ local: {} });
    await fleet.minion(id).call('grains.setval', 'role', 'db');
    expect((await fleet.minion(id).call('pillar.items')).stdout).toContain('pillar.approve');
  }
});

test.concurrent('a restored dump of PostgreSQL admits no key that was revoked since', async (t) => {
  need(t, ...POSTGRES_NEEDS, 'pg_dump', 'psql');
  const [first, second] = [
    await stoppedAfter(t, createDatabase()),
    await stoppedAfter(t, createDatabase()),
  ];
  const config = { database_url: first.url, auto_accept: false };
  const fleet = await stoppedAfter(t, Fleet.start({}, {}, { config }));
  for (const id of ['deleted', 'kept']) await enrol(fleet, id, newKeys());
  await fleet.key('-y', '-A');
  const dump = await run(['pg_dump', first.url]);
  await fleet.key('-y', '-d', 'deleted');
  await fleet.master.stop();
  expect(
    (await run(['psql', '-v', 'ON_ERROR_STOP=1', second.url], { input: dump.stdout })).code,
  ).toBe(0);
  fleet.master.configure({ database_url: second.url });
  await fleet.master.start();
  expect((await fleet.key('--out=json', '-L')).json().minions).toEqual(['kept']);
});

test.concurrent('each master of a shared store keeps a copy of approvals', async (t) => {
  need(t, ...POSTGRES_NEEDS);
  const database = await stoppedAfter(t, createDatabase());
  const fleet = await stoppedAfter(
    t,
    Fleet.start({ web: {} }, {}, { config: { database_url: database.url } }),
  );
  const folder = join(fleet.master.root, 'var/lib/brine/master-revocations/approvals');
  // As another master would write it.
  const grains = encode({ role: 'demoted' });
  await withStore(fleet, (db) =>
    db
      .updateTable('approvals')
      .set({ grains, changed: Date.now() + 1000 })
      .execute(),
  );
  await fleet.master.stop();
  const copies = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'));
  expect(copies).toEqual([expect.stringContaining('demoted')]);
});
