import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, run } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';

const FILES = {
  'pillar/top.sls': "base: {'*': [net], 'db*': [broken]}",
  'pillar/net.sls': "port: 80\nnets: {{ salt['network.ip_networks']() }}",
  'pillar/broken.sls': 'x: {{ nope }}',
  'salt/top.sls': "base:\n  '*': [good]\n  'G@role:db': [faulty, unrendered, gone]",
  'salt/motd.j2': '{{ name }} on {{ pillar.port }}',
  'salt/bad.j2': 'one\n{{ pillar.prot }}',
  'salt/good.sls': `@ROOT@/made:
  file.managed:
    - source: [salt://{{ grains.id }}.j2, salt://motd.j2]
    - template: jinja
    - mode: __slot__:salt:test.echo(644)`,
  'salt/faulty.sls': `/a:
  file.managed:
    - source: salt://motd.j
    - mdoe: 600
    - makedirs: maybe
    - selinux: {a: b}
    - require: [pkg: nope]
/b:
  file.managed: [source: salt://bad.j2, template: jinja]
ring:
  docker_container.running: [require: [ring]]
mysql.query: module.run`,
  'salt/unrendered.sls': "\n{{ salt['vault.read']() }}",
  'salt/reads.sls': "here: {test.nop: [v: {{ salt['file.file_exists']('/') }}]}",
  'salt/needs.sls': 'after: {test.nop: [require: [here]]}',
  'salt/runs.sls': "{% do salt['cmd.run']('touch @ROOT@/ran') %}",
};

let fleet: Fleet;
beforeAll(async () => {
  const roots = {
    file_roots: { base: ['@ROOT@/salt'] },
    pillar_roots: { base: ['@ROOT@/pillar'] },
  };
  fleet = await Fleet.start(
    { web1: { config: roots }, db1: { config: { ...roots, grains: { role: 'db' } } } },
    FILES,
  );
});
afterAll(() => fleet.stop());

type Finding = { file: string; line: number; message: string };
const places = (findings: Finding[]) =>
  findings.map(({ file, line }) => `${file.split('/').at(-1)}:${line}`);
const exists = (name: string) => existsSync(join(fleet.root, name));

test.for(['on the master', 'with --local'])(
  'every problem is reported at once, %s',
  async (where) => {
    const ran = await (where === 'on the master'
      ? fleet.runner('state.check', 'db1')
      : fleet.minion('db1').call('--local', 'state.check'));
    const { errors, warnings } = ran.json().local ?? ran.json();
    expect(ran.code).toBe(1);
    expect(
      errors.map((finding: Finding) => `${places([finding]).join()} ${finding.message}`),
    ).toEqual(
      [
        /^broken.sls:1 pillar: .*'nope' is undefined/,
        /^bad.j2:2 .*did you mean 'port'/,
        /^faulty.sls:3 salt:..motd.j is not .*did you mean 'salt:..motd.j2'/,
        /^faulty.sls:4 'mdoe' is not an argument/,
        /^faulty.sls:5 .*makedirs: expected True or False/,
        /^faulty.sls:6 .*selinux: Unrecognized key/,
        /^faulty.sls:7 require: no state matches 'pkg: nope'/,
        /^faulty.sls:10 A recursive requisite/,
        /^faulty.sls:10 Brine has no state 'docker_container.running'/,
        /^faulty.sls:12 .*mysql.query is not available/,
        /^top.sls:3 No matching sls found for 'gone'/,
        /^unrendered.sls:2 .*'vault.read' is not an available function/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(places(warnings)).toEqual(['net.sls:2']);
  },
);

test('a sound tree passes and is not applied, and a shared problem is listed once', async () => {
  expect((await fleet.brine('web1', 'state.check')).stdout).toBe(
    'web1:\n  states: 1, errors: 0, warnings: 0, unchecked: 0\n',
  );
  expect((await fleet.runner('state.check', 'web1')).code).toBe(0);
  const { stdout } = await run(fleet.master.command('brine-run', 'state.check', '*', 'good'));
  expect(stdout).toMatch(
    /net.sls:2: warning: in pillar, .*ip4_networks'\]\n {4}on db1, web1\nstates: 2, errors: 1,/,
  );
  expect(exists('made')).toBe(false);
});

test('strict makes an unknown argument an error', async () => {
  fleet.write({ 'salt/typo.sls': 'a: {cmd.run: [colour: red]}' });
  const codes = ['False', 'True'].map(
    async (strict) => (await fleet.runner('state.check', 'web1', 'typo', `strict=${strict}`)).code,
  );
  expect(await Promise.all(codes)).toEqual([0, 1]);
});

test('the master calls only pure functions, and a minion none that could change it unless told to', async () => {
  const mods = 'reads,needs,runs';
  const onMaster = await fleet.runner('state.check', 'web1', mods);
  expect([onMaster.code, places(onMaster.json().unchecked)]).toEqual([
    0,
    ['needs.sls:1', 'reads.sls:1', 'runs.sls:1'],
  ]);
  expect(places((await fleet.ask('web1', 'state.check', mods)).web1.unchecked)).toEqual([
    'runs.sls:1',
  ]);
  expect(exists('ran')).toBe(false);
  expect((await fleet.ask('web1', 'state.check', mods, 'run_commands=True')).web1).toMatchObject({
    unchecked: [],
    states: 2,
  });
  expect(exists('ran')).toBe(true);
});

test("a master's pillar_raise_on_missing holds for the pillar that it compiles", async (t) => {
  const files = {
    'pillar/top.sls': "base: {'*': [a]}",
    'pillar/a.sls': "a: '{{ salt['pillar.get']('nope') }}'",
  };
  const own = await stoppedAfter(t, Fleet.start({ web: {} }, files));
  expect(await own.ask('web', 'pillar.items')).toEqual({ web: { a: '' } });
  own.master.configure({ pillar_raise_on_missing: true });
  const { errors } = (await own.runner('state.check', 'web')).json();
  expect(errors).toMatchObject([{ message: expect.stringContaining('nope') }]);
});

test("the master's check lists its refused settings, and the faults of pillar's beacons", async (t) => {
  const files = { 'pillar/top.sls': "base: {'*': [a]}", 'pillar/a.sls': 'beacons: {load: []}' };
  const own = await stoppedAfter(t, Fleet.start({ web: {} }, files));
  await own.minion('web').logged('the beacon load is not run');
  own.master.configure({ engines: ['a'] });
  const messages = async () =>
    (await own.runner('state.check', 'web'))
      .json()
      .errors.map(({ message }: Finding) => message)
      .join();
  expect(await messages()).toMatch(
    /engines: Brine.*ignored_settings: \[engines\].*the beacon load: averages/,
  );
  expect((await own.runner('manage.up')).stderr).toContain('engines: Brine');
  own.master.configure({ ignored_settings: ['engines'] });
  expect(await messages()).toMatch(/^pillar: the beacon load: averages: [^,]*$/);

  own.minion('web').configure({ verify_master_pubkey_sign: true });
  const joined = await own.minion('web').call('state.check');
  expect([joined.code, joined.stdout]).toEqual([1, '']);
  expect(joined.stderr).toContain('verify_master_pubkey_sign: Brine');
});
