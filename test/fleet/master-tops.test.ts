import { existsSync, readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, run, until } from '../support/fleet.ts';

let fleet: Fleet;
const on = async (id: string, ...call: string[]) => (await fleet.ask(id, ...call))[id];

beforeAll(async () => {
  fleet = await Fleet.start(
    { web: { config: { grains: { role: 'shop' } } }, db: { config: { master_tops_first: true } } },
    {
      classify: '#!/bin/sh\ncat "$1/$2.yaml"',
      'nodes/web.yaml': 'classes: [nginx, common]',
      'nodes/db.yaml': 'classes: {postgres: {port: 5432}}',
      'salt/top.sls': "base: {'*': [common]}",
      'salt/_tops/roles.py': `
def top(**kwargs):
    role = kwargs["grains"].get("role")
    return {"base": [__opts__["master_tops"]["roles"] + role, kwargs["opts"]["id"]]} if role else {}`,
      'hosts.yaml': 'word: lantern',
      'pillar/top.sls': "base: {'*': [common]}",
      'pillar/common.sls': "site: {{ salt['config.get']('site', 'oslo') }}",
    },
    {
      config: {
        master_tops: { ext_nodes: '@ROOT@/classify @ROOT@/nodes', roles: 'roles.' },
        on_demand_ext_pillar: ['file_tree'],
        hosts: { driver: 'yaml', files: ['@ROOT@/hosts.yaml'] },
      },
    },
  );
});
afterAll(() => fleet?.stop());

test("the master's tops add to the top file, after it or before", async () => {
  expect(await fleet.ask('*', 'state.show_top')).toEqual({
    web: { base: ['common', 'nginx', 'roles.shop', 'web'] },
    db: { base: ['postgres', 'common'] },
  });
  expect((await fleet.runner('state.check', 'db')).stdout).toContain('postgres');
});

test('a top that fails stops the highstate, and only the master learns why', async () => {
  fleet.write({ 'nodes/db.yaml': 'classes: 7' });
  const { code, stdout } = await fleet.brine('db', 'state.apply');
  expect([code, stdout]).toEqual([1, expect.stringContaining('master_tops failed')]);
  await fleet.master.logged('top of db: master_tops ext_nodes: its output: classes');
});

test('a master does not start with a type of top that it lacks', async () => {
  const master = fleet.addHost('master', 'lacking', {
    config: {
      file_roots: { base: ['@ROOT@/salt'] },
      master_tops: { roles: 'roles.', reclass: {} },
    },
  });
  const { code, stderr } = await run(master.command('brine-master', '--check-config'));
  expect([code, stderr]).toEqual([1, expect.stringMatching(/master:\d+: master_tops: .*reclass/)]);
  expect(stderr).not.toContain('_tops/roles');
});

test('pillar.ext may use only the types that the master lists, and leaves the held pillar alone', async () => {
  fleet.write({ 'extra/hosts/web/rack': '4' });
  const extra = `{file_tree: {root_dir: ${fleet.root}/extra}}`;
  expect(await on('web', 'pillar.ext', extra)).toEqual({ site: 'oslo', rack: '4' });
  expect(await on('web', 'pillar.raw')).toEqual({ site: 'oslo' });
  const { code, stdout } = await fleet.brine(
    'web',
    'pillar.ext',
    `{cmd_yaml: touch ${fleet.root}/ran}`,
  );
  expect([code, stdout]).toEqual([1, expect.stringContaining("does not list 'cmd_yaml'")]);
  expect(existsSync(`${fleet.root}/ran`)).toBe(false);
});

test("the master does not look up an address that a minion's grain holds", async () => {
  const minion = fleet.addMinion('new');
  fleet.write({ 'new/etc/grains': 'site: sdb://hosts/word' });
  const { code, stdout } = await minion.call('pillar.items');
  expect([code, stdout.includes('lantern')]).toEqual([1, false]);
  await fleet.master.logged('does not look up an sdb:// address from grains');
});

test("a master's commands look up only the addresses that they need", async () => {
  const master = fleet.addHost('master', 'other', {
    config: { osenv: { driver: 'env' }, ret_port: 'sdb://osenv/PORT', own: 'sdb://nowhere/key' },
  });
  const env = { PORT: '4600' };
  expect((await run(master.command('brine-key', '-L'), { env })).code).toBe(0);
  const check = master.command('brine-master', '--check-config');
  expect((await run(check)).stderr).toContain('master:3: ret_port: sdb://osenv/PORT has no value');
  expect((await run(check, { env })).stderr).toContain(
    "master:4: own: sdb://nowhere/key: there is no profile 'nowhere'",
  );
  master.configure({ own: undefined, vault: { issue: { type: 'approle' } } });
  expect((await run(check, { env })).stderr).toContain('vault: issue:type: Brine has only token');
});

test('with master_type: disable, a daemon runs its states and schedule, and joins no master', async () => {
  fleet.write({
    'own/top.sls': "base: {'*': [mark]}",
    'own/mark.sls': '@ROOT@/started: {file.managed: [contents: {{ grains.word }}]}',
  });
  const minion = fleet.addMinion('alone', {
    config: {
      master_type: 'disable',
      file_roots: { base: ['@ROOT@/own'] },
      pillar_roots: { base: [] },
      hosts: { driver: 'yaml', files: ['@ROOT@/hosts.yaml'] },
      grains: { word: 'sdb://hosts/word' },
      startup_states: 'highstate',
      schedule: {
        tick: { function: 'file.write', args: ['@ROOT@/tick', 'sdb://hosts/word'], seconds: 1 },
      },
    },
  });
  minion.launch();
  const holds = (name: string) =>
    existsSync(`${fleet.root}/${name}`) && readFileSync(`${fleet.root}/${name}`, 'utf8');
  expect(await until('it has applied its states', () => holds('started'))).toBe('lantern\n');
  expect(await until('its schedule has run', () => holds('tick'))).toBe('lantern\n');
  await minion.call('schedule.disable_job', 'tick');
  rmSync(`${fleet.root}/tick`);
  await minion.call('schedule.enable_job', 'tick');
  expect(await until('it has run again', () => holds('tick'))).toBe('lantern\n');
  const saved = readFileSync(`${minion.etc}/minion.d/_schedule.conf`, 'utf8');
  expect(saved).toContain('sdb://hosts/word');
  expect((await minion.call('saltutil.refresh_grains')).stderr).toBe('');
  expect((await minion.call('grains.get', 'word')).json().local).toBe('lantern');
  expect((await fleet.key('-L')).stdout).not.toContain('alone');
  expect(minion.log).not.toContain('master');
  expect(await minion.stop()).toBe(0);
});
