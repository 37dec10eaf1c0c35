import { expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { need } from '../support/needs.ts';
import { createLan } from '../support/network.ts';

test('minions on hosts of their own enrol, are targeted, and each get their own pillar', async (context) => {
  need(context, 'root', 'namespaces', 'ip', 'nsenter');
  const lan = await createLan(3);
  const [server, ...clients] = lan.hosts;
  const fleet = await Fleet.create({
    prefix: server!.prefix,
    config: { interface: undefined, auto_accept: false },
  });
  context.onTestFinished(() => fleet.stop().finally(lan.close));
  fleet.write({
    'pillar/top.sls': "base: {'*': [address], 'db*': [secret]}",
    'pillar/address.sls': "address: {{ grains['ip4_interfaces']['eth0'][0] }}",
    'pillar/secret.sls': 'password: hunter2',
  });
  const minions = ['web1', 'db1'].map((id, i) =>
    fleet
      .addMinion(id, { prefix: clients[i]!.prefix, config: { master: server!.address } })
      .launch(),
  );
  await fleet.master.start();
  await Promise.all(minions.map((minion) => minion.logged('not accepted yet')));
  await fleet.key('-y', '-A');
  await Promise.all(minions.map((minion) => minion.logged('connected to the master')));

  expect(await fleet.ask('-S', '192.0.2.3', 'test.ping')).toEqual({ db1: true });
  expect(await fleet.ask('*', 'pillar.items')).toEqual({
    web1: { address: '192.0.2.2' },
    db1: { address: '192.0.2.3', password: 'hunter2' },
  });
});
