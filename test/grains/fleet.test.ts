// A master and a minion, each in a network namespace, on subnets that are routed to each other.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { unmet } from '../support/needs.ts';
import { createNamespace } from '../support/network.ts';

const TREES = {
  'pillar/top.sls': `base: {'*': [net], 'G@role:db': [db]}`,
  'pillar/net.sls': `from_grain: {{ grains['ip4_networks'] }}
from_function: {{ salt['network.ip_networks']() }}
site: {{ grains.get('site', 'unknown') }}`,
  'pillar/db.sls': 'port: 5432',
};

describe.skipIf(unmet('root', 'namespaces', 'ip', 'nsenter'))('grains in a fleet', () => {
  let namespaces: { close(): void }[] = [];
  let fleet: Fleet;

  const wiring = (address: string, otherNetwork: string) => [
    'link set eth0 up',
    `address add ${address} dev eth0`,
    `route add ${otherNetwork} dev eth0`,
  ];

  beforeAll(async () => {
    const [master, minion] = [await createNamespace(), await createNamespace()];
    namespaces = [master, minion];
    master.ip(`link add eth0 type veth peer name eth0 netns ${minion.pid}`);
    master.ip(...wiring('192.0.2.1/24', '198.51.100.0/26'));
    minion.ip(...wiring('198.51.100.7/26', '192.0.2.0/24'));
    fleet = await Fleet.start(
      { web1: { prefix: minion.prefix, config: { master: '192.0.2.1' } } },
      TREES,
      { prefix: master.prefix, config: { interface: '192.0.2.1' } },
    );
  });

  afterAll(async () => {
    await fleet?.stop();
    for (const namespace of namespaces) namespace.close();
  });

  const onMinion = async (...args: string[]) => (await fleet.ask('web1', ...args)).web1;

  test("pillar gets the minion's networks from the grain, and the master's from the function", async () => {
    const { web1 } = await fleet.ask('-S', '198.51.100.0/26', 'pillar.items');
    expect(web1).toMatchObject({
      from_grain: ['198.51.100.0/26'],
      from_function: ['192.0.2.0/24'],
    });
    await fleet.master.logged(/net\.sls:2.*network\.ip_networks.*grains\['ip4_networks'\]/);
  });

  test('targeting and pillar follow a write by a job, and one by brine-call', async () => {
    await onMinion('grains.setval', 'role', 'db');
    expect(await fleet.ask('-G', 'role:db', 'pillar.get', 'port')).toEqual({ web1: 5432 });
    await fleet.minion('web1').call('grains.setval', 'role', 'web');
    expect(await fleet.ask('-G', 'role:web', 'pillar.get', 'port')).toEqual({ web1: '' });
  });

  test('they follow an edited config once the grains are refreshed', async () => {
    fleet.minion('web1').configure({ grains: { rack: 4 } });
    expect(await onMinion('grains.explain', 'rack')).toMatchObject({
      set: false,
      note: expect.stringContaining('refresh_grains'),
    });
    await onMinion('saltutil.refresh_grains');
    expect(await fleet.ask('-G', 'rack:4', 'test.ping')).toEqual({ web1: true });
    expect(await onMinion('grains.setval', 'rack', '5')).toMatch(/sets it \(.*etc\/minion:\d+\)/);
  });

  test('an edit to what a module imports takes effect in the running daemon', async () => {
    fleet.write({
      'salt/_grains/site.mjs': `import { NAME } from './_names.mjs';
        export const site = () => ({ site: NAME });`,
    });
    for (const name of ['east', 'west']) {
      fleet.write({ 'salt/_grains/_names.mjs': `export const NAME = '${name}';` });
      expect(await onMinion('saltutil.sync_grains')).toContain('grains._names');
      expect(await fleet.ask('-G', `site:${name}`, 'pillar.get', 'site')).toEqual({ web1: name });
    }
  });

  test('a broken grains file fails the refresh, and the last good grains stay', async () => {
    fleet.write({ 'web1/etc/grains': 'role: [' });
    expect(await onMinion('saltutil.refresh_grains')).toContain('web1/etc/grains:');
    expect(await onMinion('grains.get', 'kernel')).toBe('Linux');
  });
});
