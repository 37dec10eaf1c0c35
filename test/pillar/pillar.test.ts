import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { Fleet, run, until } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

const TOP = `
lib:
  '*': [stock]
base:
  '*': [site]
  web1: [own.web1]
  'G@id:db1': [own.db1]
`;

const FILES = {
  'pillar/top.sls': TOP,
  'lib/stock.sls': 'test:\n  setting: from-lib\n  stock: 1\n',
  'pillar/site.sls': 'test:\n  setting: from-base\n',
  'pillar/own/web1.sls': 'secret: of-web1',
  'pillar/own/db1.sls': 'secret: of-db1',
  'trunk/top.sls': "trunk: {'*': [where]}",
  'trunk/where.sls': 'where: {{ saltenv }}',
  'stack/main.cfg': 'envs.yml',
  'stack/envs.yml': 'envs: {{ [saltenv, pillarenv, __opts__.saltenv, __opts__.pillarenv] | json }}',
  'salt/mark.sls': 'touch @ROOT@/ran: cmd.run',
};

let fleet: Fleet;
const path = (name: string) => join(fleet.root, name);
const onWeb1 = async (...words: string[]) => (await fleet.ask('web1', ...words)).web1;

beforeAll(async () => {
  const minions = {
    web1: { config: { grains: { id: 'db1', site: 'oslo' } } },
    db1: { config: { saltenv: 'trunk', pillarenv_from_saltenv: true } },
  };
  const config = {
    pillar_roots: { base: ['@ROOT@/pillar'], lib: ['@ROOT@/lib'], trunk: ['@ROOT@/trunk'] },
    ext_pillar: [
      { cmd_yaml: 'echo %s >> @ROOT@/compiles' },
      { stack: { 'opts:pillarenv': { trunk: '@ROOT@/stack/main.cfg' } } },
    ],
    gpg_keydir: '@ROOT@/gpg',
    pillar_timeout: 10,
    worker_threads: 1,
  };
  fleet = await Fleet.start(minions, FILES, { config });
});
beforeEach(() => fleet.write(FILES));
afterAll(async () => {
  if (existsSync(path('gpg'))) await run(['gpgconf', '--homedir', path('gpg'), '--kill', 'all']);
  await fleet.stop();
});

test("the later environment wins, and grains that claim another's id get none of its pillar", async () => {
  fleet.write({
    'pillar/own/web1.sls': "secret: of-{{ grains['id'] }}-{{ salt['grains.get']('id') }}",
  });
  expect(await onWeb1('pillar.items')).toEqual({
    test: { setting: 'from-base', stock: 1 },
    where: 'trunk',
    secret: 'of-web1-web1',
  });
  const asDb1 = await fleet.ask('db1', 'pillar.get', 'secret', 'pillarenv=base');
  expect(asDb1).toEqual({ db1: 'of-db1' });
});

describe('one answer', () => {
  test('get and items see the same environments', async () => {
    const envs = ['trunk', 'trunk', 'trunk', 'trunk'];
    expect(await fleet.ask('db1', 'pillar.get', 'envs')).toEqual({ db1: envs });
    expect(await fleet.ask('db1', 'pillar.items')).toEqual({ db1: { where: 'trunk', envs } });
  });

  test('brine-call compiles once, and only if it needs pillar', async () => {
    const template =
      "a: {{ [pillar.secret, salt['pillar.get']('secret'), salt['pillar.items']().secret] }}";
    fleet.write({ compiles: '' });
    await fleet.minion('web1').call('test.ping');
    expect(readFileSync(path('compiles'), 'utf8')).not.toContain('web1');
    const called = await fleet.minion('web1').call('slsutil.renderer', `string=${template}`);
    expect(called.json().local).toEqual({ a: ['of-web1', 'of-web1', 'of-web1'] });
    expect(readFileSync(path('compiles'), 'utf8').match(/web1/g)).toHaveLength(1);
  });

  test("items and state runs renew a daemon's copy, unless they override it", async () => {
    await onWeb1('pillar.items');
    fleet.write({ 'pillar/own/web1.sls': 'secret: second' });
    expect(await onWeb1('pillar.items', 'pillar={"a": 1}')).toMatchObject({ secret: 'second' });
    expect(await onWeb1('pillar.get', 'secret')).toBe('of-web1');
    await onWeb1('pillar.items');
    expect(await onWeb1('pillar.get', 'secret')).toBe('second');
    fleet.write({ 'pillar/own/web1.sls': 'secret: third' });
    await onWeb1('state.apply', 'mark', 'test=True');
    expect(await onWeb1('pillar.get', 'secret')).toBe('third');
  });
});

test("a call that reads the master's host is warned of once for each place", async () => {
  const call = "{{ salt['network.ip_networks']() | json }}";
  fleet.write({
    'pillar/site.sls': `site: {{ salt['grains.get']('site') }}\na: ${call}\nb: ${call}\n`,
  });
  expect(await onWeb1('pillar.items')).toMatchObject({ site: 'oslo', a: expect.any(Array) });
  await fleet.ask('db1', 'pillar.items', 'pillarenv=base');
  await fleet.master.logged('site.sls:3: in pillar');
  expect(fleet.master.log.match(/site\.sls:\d+: in pillar.*/g)).toEqual(
    [2, 3].map((line) =>
      expect.stringMatching(`:${line}: .*network.ip_networks .* the master's.*ip4_networks`),
    ),
  );
});

describe('explaining', () => {
  const sources = () => [
    { saltenv: 'lib', file: path('lib/stock.sls'), line: 2, target: '*', strategy: 'smart' },
    {
      saltenv: 'base',
      file: path('pillar/site.sls'),
      overrode: [{ source: path('lib/stock.sls:2') }],
    },
  ];

  test('the runner and the minion give the same sources', async () => {
    const byRunner = (await fleet.runner('pillar.explain', 'web1', 'test:setting')).json();
    const byMinion = await onWeb1('pillar.explain', 'test:setting');
    expect(byRunner).toMatchObject({ value: 'from-base', sources: sources() });
    expect(byMinion).toMatchObject({ value: 'from-base', sources: sources() });
    expect(byRunner.sources[1].overrode[0].value).toBe('from-lib');
    expect(JSON.stringify(byMinion)).not.toContain('from-lib');
  });

  test('show_top prints in merge order', async () => {
    const { stdout } = await run(fleet.master.command('brine-run', 'pillar.show_top', 'web1'));
    expect(stdout.match(/^\w+/gm)).toEqual(['lib', 'base', 'trunk']);
  });

  test('show_top and show_pillar use the grains that the minion reported', async () => {
    fleet.write({ 'pillar/top.sls': "base:\n  'site:{{ grains.site }}': [{match: grain}, site]" });
    expect((await fleet.runner('pillar.show_top', 'web1', 'pillarenv=base')).json()).toEqual({
      base: { 'site:oslo': [{ match: 'grain' }, 'site'] },
    });
    fleet.write({ 'pillar/site.sls': 'at: {{ grains.site }} {{ grains.rack }}' });
    const shown = await fleet.runner('pillar.show_pillar', 'web1', 'pillarenv=base', 'rack=4');
    expect([shown.code, shown.json()]).toEqual([0, { at: 'oslo 4' }]);
  });
});

describe('faults', () => {
  test('a broken file is named, stops states, and leaves the last good copy', async () => {
    await onWeb1('saltutil.refresh_pillar');
    fleet.write({ 'pillar/own/web1.sls': 'secret: new\nother: {{ hunter2.x }}\n' });
    for (const words of [['saltutil.refresh_pillar'], ['state.apply', 'mark']]) {
      const { code, stdout } = await fleet.brine('web1', ...words);
      expect([code, stdout]).toEqual([1, expect.stringContaining('own/web1.sls:2')]);
      expect(stdout).not.toContain('hunter2');
    }
    expect((await fleet.brine('web1', 'pillar.get', 'secret', 'pillarenv=base')).code).toBe(1);
    expect(existsSync(path('ran'))).toBe(false);
    expect(await onWeb1('pillar.get', 'secret')).toBe('of-web1');
    expect(fleet.minion('web1').log).not.toContain('hunter2');
    await fleet.master.logged(/own\/web1\.sls:2: .*hunter2/);
    const shown = await fleet.runner('pillar.show_pillar', 'web1');
    expect([shown.code, shown.json()._errors]).toEqual([
      1,
      [expect.stringMatching(/sls:2: .*hunter2/)],
    ]);
  });

  test('a hung command is stopped, while another minion is served', async () => {
    fleet.write({
      'pillar/own/web1.sls': "a: {{ salt['cmd.shell']('touch @ROOT@/hung; sleep 600') }}",
    });
    let ended = false;
    const hung = onWeb1('pillar.items').finally(() => (ended = true));
    await until('the command runs', () => existsSync(path('hung')));
    expect([(await fleet.ask('db1', 'pillar.items')).db1.where, ended]).toEqual(['trunk', false]);
    expect((await hung)._errors).toEqual([expect.stringMatching(/web1\.sls.*pillar_timeout/)]);
  });

  test('the master decrypts gpg secrets, and failing to is an error', async (t) => {
    need(t, 'gpg');
    mkdirSync(path('gpg'), { mode: 0o700 });
    const gpg = ['gpg', '--homedir', path('gpg'), '--batch', '--passphrase', ''];
    await run([...gpg, '--quick-generate-key', 'pillar', 'future-default']);
    const { stdout } = await run([...gpg, '--armor', '-er', 'pillar'], { input: 'in the clear' });
    fleet.write({ 'pillar/own/web1.sls': `#!yaml|gpg\nsecret: ${JSON.stringify(stdout)}\n` });
    expect((await onWeb1('pillar.items')).secret).toBe('in the clear');

    rmSync(path('gpg/pubring.kbx'));
    const { secret, _errors } = await onWeb1('pillar.items');
    expect([secret, _errors]).toEqual([undefined, [expect.stringContaining('own/web1.sls:2')]]);
  });
});
