import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, until } from '../support/fleet.ts';

let fleet: Fleet;
let updated;

const FILES = {
  'pillar/top.sls': "base: {'*': [mined, peers]}",
  'pillar/mined.sls': `
role: {{ grains.role }}
mine_functions:
  test.echo: [{{ grains.id }}]
  address: {mine_function: grains.get, key: address}
  listed: [mine_function: test.arg, 1, 2.0, key: value]
  overridden: [mine_function: test.echo, pillar]
  {% if grains.role == 'db' %}
  password: [mine_function: test.echo, s3cret, allow_tgt: 'role:web', allow_tgt_type: grain]
  {% endif %}`,
  'pillar/peers.sls': `
peers: {{ salt['mine.get']('*', 'address') | json }}
through_runner: {{ salt.saltutil.runner('mine.get', tgt='db*', fun='password') | json }}
whole_mine: {{ salt.saltutil.runner('cache.mine', ['db1']).get('db1', {}) | list | json }}
roles: {{ salt.saltutil.runner('cache.grains', kwarg={'tgt': '*'}).values() | map(attribute='role', default='') | list | json }}`,
  'salt/note.sls': `
note:
  local.file.write:
    - tgt: web1
    - arg: [@ROOT@/noted, {{ salt['mine.get']('db*', 'password').db1 }}]`,
  'salt/hosts.sls': `
{% for id, address in salt['mine.get']('role:web', 'address', 'grain').items() %}
{{ id }}={{ address }}: test.nop
{% endfor %}`,
};

// The tests say when the mine is updated.
const host = (role, address, more = {}) => ({
  config: { grains: { role, address }, mine_enabled: false, ...more },
});

beforeAll(async () => {
  const overriding = {
    mine_functions: { overridden: { mine_function: 'test.echo', text: 'config' } },
  };
  fleet = await Fleet.start(
    {
      web2: host('web', '10.0.0.2'),
      web1: host('web', '10.0.0.1', overriding),
      db1: host('db', '10.0.1.1'),
    },
    FILES,
    {
      config: {
        reactor: [{ 'app/note': ['salt://note.sls'] }],
        mine_get: { web: ['.*'], db: ['address', 'pass'] },
      },
    },
  );
  updated = await runner('mine.update', '*');
});
afterAll(() => fleet.stop());

const on = async (id, ...call) => (await fleet.ask(id, ...call))[id];
const runner = async (...call) => (await fleet.runner(...call)).json();

test("each of Salt's forms of a mine function is stored, and the config wins over pillar", async () => {
  expect(updated).toEqual({ db1: true, web1: true, web2: true });
  expect(
    await on('web2', 'mine.get', 'web1', 'test.echo,address,listed,overridden,absent'),
  ).toEqual({
    'test.echo': { web1: 'web1' },
    address: { web1: '10.0.0.1' },
    listed: { web1: { args: [1, 2], kwargs: { key: 'value' } } },
    overridden: { web1: 'config' },
  });
  expect(await on('db1', 'mine.valid')).toMatchObject({
    'test.echo': ['db1'],
    address: { 'grains.get': [{ key: 'address' }] },
    password: { 'test.echo': ['s3cret'] },
  });
});

test('a state reads the mine in the order of ids', async () => {
  const ran = Object.values(await on('db1', 'state.apply', 'hosts'));
  expect(ran.map(({ name }) => name)).toEqual(['web1=10.0.0.1', 'web2=10.0.0.2']);
  expect(await on('web1', 'mine.get', 'web*', '[address]', 'exclude_minion=True')).toEqual({
    address: { web2: '10.0.0.2' },
  });
});

test('allow_tgt holds for a minion and for its pillar, but not for the operator', async () => {
  expect(await fleet.ask('*1', 'mine.get', '*', 'password')).toEqual({
    web1: { db1: 's3cret' },
    db1: {},
  });
  const { web1, db1 } = await fleet.ask('*1', 'pillar.items');
  expect(web1).toMatchObject({ through_runner: { db1: 's3cret' }, roles: ['db', 'web', 'web'] });
  expect(web1.peers).toEqual({ db1: '10.0.1.1', web1: '10.0.0.1', web2: '10.0.0.2' });
  expect(web1.whole_mine).toContain('password');
  expect(db1.through_runner).toEqual({});
  expect(db1.whole_mine).toEqual(['address', 'listed', 'overridden', 'test.echo']);
  expect(await runner('mine.get', '*', 'password')).toEqual({ db1: 's3cret' });
  expect((await runner('pillar.show_pillar', 'web2')).through_runner).toEqual({ db1: 's3cret' });
});

test('a reactor file reads the mine as the master', async () => {
  await on('web2', 'event.send', 'app/note');
  const noted = () =>
    existsSync(`${fleet.root}/noted`) && readFileSync(`${fleet.root}/noted`, 'utf8');
  expect(await until('the reaction has run', noted)).toBe('s3cret\n');
});

test("a minion is refused what mine_get withholds, and a pattern on others' pillar", async () => {
  expect(await on('db1', 'mine.get', '*', 'address,listed')).toContain(
    "does not let db1 ask for 'listed'",
  );
  expect(await on('db1', 'mine.get', 'I@role:w*', 'address', 'compound')).toContain('only exactly');
  expect(await on('db1', 'mine.get', 'role:db', 'address', 'pillar')).toEqual({ db1: '10.0.1.1' });
});

test('a function that fails keeps its last value, fails the update, and is warned of', async () => {
  const broken = '{address: {mine_function: no.such}, fresh: {mine_function: test.ping}}';
  const update = await fleet.brine('web2', 'mine.update', 'clear=True', `mine_functions=${broken}`);
  expect(update).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("address: 'no.such' is not available"),
  });
  expect(await runner('cache.mine', 'web2')).toEqual({
    web2: { address: '10.0.0.2', fresh: true },
  });
  const asked = await fleet.minion('web1').call('mine.get', 'web2', 'address');
  expect(asked.json()).toEqual({ local: { web2: '10.0.0.2' } });
  expect(asked.stderr).toContain('failed at the last update of web2');
});

test('send, delete and flush show at once', async () => {
  const sent = () => on('web1', 'mine.get', '*', 'one,two');
  await on('web2', 'mine.send', 'one', 'mine_function=test.echo', 'a');
  await on('web2', 'mine.send', 'two', 'mine_function=test.echo', 'b', 'allow_tgt=web?');
  expect(await sent()).toEqual({ one: { web2: 'a' }, two: { web2: 'b' } });
  await on('web2', 'mine.delete', 'one');
  expect(await sent()).toEqual({ two: { web2: 'b' } });
  await on('web2', 'mine.flush');
  expect(await sent()).toEqual({});
  expect(
    await on('web2', 'mine.send', 'test.ping', 'allow_tgt=a', 'allow_tgt_type=grian'),
  ).toContain("did you mean 'grain'");
});

test('a minion whose grains were cleared makes a grain target fail, until it gives them again', async () => {
  const databases = () => on('web1', 'mine.get', 'role:db', 'address', 'grain');
  expect(await databases()).toEqual({ db1: '10.0.1.1' });
  expect(await runner('cache.clear_grains', 'db1')).toBe(true);
  expect(await databases()).toContain('lacks the grains of db1');
  expect(await runner('cache.grains', 'db1')).toEqual({ db1: {} });
  expect((await runner('cache.pillar', 'db1')).db1.role).toBe('db');
  await on('db1', 'saltutil.refresh_pillar');
  expect(await databases()).toEqual({ db1: '10.0.1.1' });
});

test('entries go when they are cleared, and with their key', async () => {
  await runner('cache.clear_mine_func', 'web1', 'clear_mine_func_flag=address');
  expect(await on('web1', 'mine.get', '*', 'address')).toEqual({ db1: '10.0.1.1' });
  await fleet.minion('db1').stop();
  await fleet.key('-y', '-d', 'db1');
  expect(await on('web1', 'mine.get', '*', 'address,test.echo')).toEqual({
    'test.echo': { web1: 'web1' },
  });
});

test('mine.update takes a list of names, and the master has no mine to change', async () => {
  await on('web1', 'mine.update', 'mine_functions=[test.ping]');
  expect(await runner('mine.get', '*', 'test.ping')).toEqual({ web1: true });
  const refused = await fleet.runner('salt.cmd', 'mine.flush');
  expect(refused.stdout + refused.stderr).toContain('only a minion can change its mine');
});
