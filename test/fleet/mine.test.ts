import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { until } from '../support/fleet.ts';
import { need } from '../support/needs.ts';
import { POSTGRES_NEEDS } from '../support/postgres.ts';

test('a mine fills by itself, is one on both masters, and outlives either', async (t) => {
  need(t, ...POSTGRES_NEEDS);
  const cluster = await Cluster.start(
    { web: 0, db: 1 },
    {
      'pillar/top.sls': "base: {'*': [mined]}",
      'pillar/mined.sls': 'mine_functions: {name: [mine_function: grains.get, id]}',
    },
  );
  onTestFinished(() => cluster.stop());
  const on = async (id, ...call) => (await cluster.on(1, 'brine', id, ...call)).json()[id];
  const names = async () => Object.values(await on('db', 'mine.get', '*', 'name')).join();
  await until('both have updated their mine', async () => (await names()) === 'db,web');

  await on('web', 'mine.send', 'name', 'mine_function=test.echo', 'renamed');
  expect(await names()).toBe('db,renamed');

  await cluster.masters[0].stop('SIGKILL');
  expect(await names()).toBe('db,renamed');
  expect((await cluster.fleet.minion('web').call('mine.flush')).code).toBe(0);
  expect(await names()).toBe('db');
});
