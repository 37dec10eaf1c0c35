import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, type TestContext } from 'vitest';
import { listen, type Ear } from '../support/events.ts';
import { Fleet, run, start, until, type Host } from '../support/fleet.ts';
import { standIn, stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';

const FILES = {
  'pillar/top.sls': 'base: {pillared: [beacons], own: [site]}',
  'pillar/site.sls': '{site: north, beacons: {boom: []}}',
  'pillar/beacons.sls': 'beacons: {memusage: [percent: 0], load: [averages: {1m: [-2, -1]}]}',
  'salt/_beacons/counter.py': `
import salt.utils.beacons

def validate(config):
    if "step" not in salt.utils.beacons.list_to_dict(config):
        return False, "it needs a step"
    return True, "fine"

def beacon(config):
    options = salt.utils.beacons.list_to_dict(config)
    __context__["n"] = __context__.get("n", 0) + options["step"]
    echo = __salt__["test.echo"](__pillar__["site"])
    return [{"tag": "tick", "n": __context__["n"], "cmd": echo, "keys": sorted(options)}]
`,
  'salt/_beacons/spin.py': 'def beacon(config):\n    while True: pass\n',
  'salt/_beacons/boom.py': 'def beacon(config):\n    raise ValueError("no luck")\n',
  'salt/_beacons/greet.mjs': `
import { defineBeacon, z } from 'brine';
export default defineBeacon({
  args: { word: z.string() },
  poll: ({ word }, { id }) => [{ tag: 'a\\nb', text: word + ' ' + id }],
});`,
};

let fleet: Fleet;
let ear: Ear;

beforeAll(async () => {
  fleet = await Fleet.start({}, FILES);
  ear = await listen(fleet.master, 'salt/beacon/*');
});
afterAll(async () => {
  await ear.stop();
  await fleet.stop();
});

async function minion(t: TestContext, id: string, beacons: object = {}, more: object = {}) {
  const host = fleet.addMinion(id, { config: { loop_interval: 0.1, beacons, ...more } });
  t.onTestFinished(() => host.stop().then(() => {}));
  return host.start();
}

const first = async (tag: string) => (await ear.hears(new RegExp(`^salt/beacon/${tag}`)))[0];
const call = async (host: Host, ...args: string[]) => (await host.call(...args)).json().local;

function folder(name: string) {
  const path = join(fleet.root, 'watched', name);
  mkdirSync(path, { recursive: true });
  return path;
}

/** What an inotify beacon has told so far, once it has told of `last`. */
async function changesUpTo(id: string, root: string, last: string, from = ear) {
  const changes = () =>
    from
      .heard(new RegExp(`^salt/beacon/${id}/`))
      .map(({ data }) => `${data.change} ${data.path?.slice(root.length + 1)}`);
  await until(last, () => changes().includes(last));
  return changes();
}

test.concurrent('the beacons that sample a host', async (t) => {
  need(t, 'openssl');
  const pem = join(folder('certs'), 'a.pem');
  const request = 'req -x509 -newkey ed25519 -nodes -keyout /dev/null -days 10 -set_serial 77';
  const names = ['-subj', '/O=A, B/CN=web', '-addext', 'subjectAltName=DNS:a,DNS:b'];
  await run(['openssl', ...request.split(' '), ...names, '-out', pem]);
  const long = 'a-name-of-over-15-letters';
  const { child } = start([
    process.execPath,
    '-e',
    `process.title = '${long}'; setInterval(() => {}, 1000)`,
  ]);
  t.onTestFinished(() => void child.kill());
  const once = { run_once: true };
  const web = await minion(t, 'host', {
    diskusage: [{ '/': '0%' }, { '/proc': 1 }, { enable: true }, { interval: 1 }],
    memusage: [{ percent: '0%' }, once],
    quiet: [{ beacon_module: 'memusage' }, { percent: 101 }, { intervall: 1 }],
    load: [{ averages: { '5m': [-2, -1] } }, { onchangeonly: true }],
    ps: [
      { processes: { [long]: 'Running', absent: 'stopped', never: 'running' } },
      { interval: 1 },
    ],
    status: [{ loadavg: ['1-min'] }, { meminfo: 'nope' }, once],
    cert_info: [{ files: [pem, { [pem]: { notify_days: 3 } }, '/no/such'] }, once],
    broken: [{ beacon_module: 'load' }],
  });
  const [number, _stamp] = [expect.any(Number), expect.any(String)];
  expect(await first('host/diskusage')).toEqual({
    tag: 'salt/beacon/host/diskusage/',
    data: { id: 'host', diskusage: number, mount: '/', _stamp },
  });
  expect((await first('host/load/')).data).toMatchObject({ '1m': number, '15m': number });
  const status = await first('host/status/\\d{4}-\\d\\d-\\d\\dT');
  expect(status.data.data).toEqual({
    loadavg: { '1-min': number },
    meminfo: "Status beacon is incorrectly configured: 'nope'",
  });
  expect((await first('host/cert_info/')).data.certificates).toMatchObject([
    {
      cert_path: pem,
      subject: 'O="A, B",CN="web"',
      issuer_dict: { CN: 'web' },
      serial_number: 77,
      version: 2,
      signature_algorithm: 'ED25519',
      notAfter_raw: expect.stringMatching(/^\d{14}Z$/),
      extensions: expect.arrayContaining([
        { ext_name: 'subjectAltName', ext_data: 'DNS:a, DNS:b' },
      ]),
      has_expired: false,
    },
  ]);
  const told = () => JSON.stringify(ear.heard(/host\/ps/));
  await until('ps tells of both', () => /letters":"Running.*"absent":"Stopped/.test(told()));
  expect(told()).not.toContain('never');
  const counts = ['memusage', 'load', 'quiet'].map(
    (name) => ear.heard(RegExp(`host/${name}`)).length,
  );
  expect(counts).toEqual([1, 1, 0]);
  await web.logged('the beacon broken is not run: the beacon broken: averages');
  await web.logged("ignores 'intervall' (did you mean 'interval'?)");
});

test.concurrent('inotify follows folders, and a file that is replaced', async (t) => {
  need(t, 'python3');
  const root = folder('tree');
  const at = (name: string) => join(root, name);
  mkdirSync(at('dir/old'), { recursive: true });
  writeFileSync(at('file'), '');
  const exclude = [at('dir/skip'), '*.swp', { '\\d$': { regex: true } }];
  const files = {
    [at('dir')]: {
      mask: ['close_write', 'create', 'moved_to'],
      recurse: true,
      auto_add: true,
      exclude,
    },
    [at('file')]: { mask: ['modify'] },
  };
  await minion(t, 'ino', { inotify: [{ files }] });
  const upTo = (last: string) => changesUpTo('ino', root, last);
  await until('it watches', () => (appendFileSync(at('file'), 'x'), ear.heard(/ino\//).length > 0));
  for (const name of ['skipped', 'a.swp', 'b1', 'old/a']) writeFileSync(at(`dir/${name}`), '');
  mkdirSync(at('dir/new/deep'), { recursive: true });
  await upTo('IN_CREATE|IN_ISDIR dir/new/deep');
  renameSync(at('dir/new'), at('dir/moved'));
  await upTo('IN_MOVED_TO|IN_ISDIR dir/moved');
  writeFileSync(at('dir/moved/deep/c'), '');
  const changes = await upTo('IN_CLOSE_WRITE dir/moved/deep/c');
  expect(changes.filter((change) => change !== 'IN_MODIFY file')).toEqual([
    'IN_CREATE dir/old/a',
    'IN_CLOSE_WRITE dir/old/a',
    'IN_CREATE|IN_ISDIR dir/new',
    'IN_CREATE|IN_ISDIR dir/new/deep',
    'IN_MOVED_TO|IN_ISDIR dir/moved',
    'IN_CREATE dir/moved/deep/c',
    'IN_CLOSE_WRITE dir/moved/deep/c',
  ]);
  expect(ear.heard(/ino\//).at(-1)?.tag).toBe(`salt/beacon/ino/inotify/${at('dir/moved/deep')}`);

  writeFileSync(at('next'), '');
  renameSync(at('next'), at('file'));
  const { length } = await upTo('IN_IGNORED file');
  appendFileSync(at('file'), 'x');
  expect((await ear.hears(/ino\//, length + 1)).at(-1)?.data.change).toBe('IN_MODIFY');
});

test.concurrent("a state's beacon, and what a state run does not set off", async (t) => {
  need(t, 'python3');
  const root = folder('managed');
  fleet.write({
    'salt/managed.sls': `
top:
  file.directory:
    - name: ${root}
    - beacon: True
    - beacon_data: {interval: 0, mask: [create], disable_during_state_run: True}
other: {test.nop: [beacon: True]}`,
  });
  const web = await minion(t, 'quiet', {}, { loop_interval: 1 });
  expect(await call(web, 'state.apply', 'managed')).toMatchObject({
    [`file_|-beacon_top_|-${root}_|-mod_beacon`]: {
      result: true,
      comment: `Adding beacon_inotify_${root} to beacons`,
    },
    'test_|-beacon_other_|-other_|-mod_beacon': { result: false },
  });
  await call(web, 'state.single', 'file.touch', join(root, 'by-state'));
  let count = 0;
  await until('a later change is told', () => {
    writeFileSync(join(root, `by-hand-${(count += 1)}`), '');
    return ear.heard(/\/quiet\/beacon_inotify/).length > 0;
  });
  expect(JSON.stringify(ear.heard(/\/quiet\/beacon_inotify/))).not.toContain('by-state');
});

test.concurrent(
  'a concurrent run quiets a beacon, and a job that only reads states does not',
  async (t) => {
    need(t, 'python3');
    const root = folder('reading');
    const touch = (name: string) => `touch ${root}/${name}; sleep 1`;
    fleet.write({ 'salt/reading.sls': `{% do salt['cmd.shell']('${touch('read')}') %}` });
    const files = { [root]: { mask: ['create'] } };
    await minion(t, 'reader', { inotify: [{ files }, { disable_during_state_run: true }] });
    await fleet.ask('reader', 'state.single', 'cmd.run', touch('run'), 'concurrent=True');
    let count = 0;
    await until('it watches again', () => {
      writeFileSync(join(root, `by-hand-${(count += 1)}`), '');
      return ear.heard(/\/reader\//).length > 0;
    });
    await fleet.ask('reader', 'state.show_sls', 'reading');
    expect(await changesUpTo('reader', root, 'IN_CREATE read')).not.toContain('IN_CREATE run');
  },
);

test.concurrent('a minion that is to have no master keeps no events', async (t) => {
  const config = { master_type: 'disable', beacons: { memusage: [{ percent: 0 }] } };
  const web = fleet.addMinion('alone', { config });
  t.onTestFinished(() => web.stop().then(() => {}));
  await web.launch().logged('the events of the beacon memusage are dropped');
  await web.stop();
  expect(existsSync(join(web.root, 'var/lib/brine/minion/beacon-events'))).toBe(false);
});

test.concurrent('the functions and states change beacons, and save them', async (t) => {
  const web = await minion(t, 'pillared', { load: [{ averages: { '1m': [0, 9999] } }] });
  const ask = async (name: string, ...args: string[]) =>
    (await fleet.ask('pillared', `beacons.${name}`, ...args)).pillared;
  const said = async (name: string, ...args: string[]) => {
    const { result, comment } = await ask(name, ...args);
    return `${result} ${comment}`;
  };
  const listed = () => ask('list', 'return_yaml=False');
  await first('pillared/memusage');
  expect(await said('delete', 'memusage')).toMatch(/^false .* configured in pillar/);
  expect(await said('add', 'nope', '[]')).toBe('false Beacon "nope" is not available.');
  expect(await said('add', 'ps', '[{a: 1}]')).toMatch(/^false .*invalid, not adding.\n.*processes/);
  expect(await said('add', 'status', '[{time: all}]')).toBe('true Added beacon: status.');
  await first('pillared/status');
  expect((await ask('modify', 'status', '[{nproc: all}]')).changes.diff).toContain('+nproc:all');
  expect(await said('disable_beacon', 'status')).toBe('true Disabled beacon status on minion.');
  expect(await said('disable')).toBe('true Disabled beacons on minion.');
  expect(await ask('list', 'include_opts=False')).toContain('beacons:\n  load:\n  - averages:');
  expect(await said('save')).toMatch(/^true Beacons saved to .*minion.d\/beacons.conf.$/);
  await web.stop();
  await web.start();
  expect(await listed()).toMatchObject({
    enabled: false,
    status: [{ nproc: 'all' }, { enabled: false }],
  });
  await ask('enable');
  expect(ear.heard(/pillared\/load/)).toEqual([]);
  await ask('reset');
  await first('pillared/load');
  expect(Object.keys(await listed())).toEqual(['memusage', 'load']);

  const state = async (...args: string[]) =>
    Object.values((await fleet.ask('pillared', 'state.single', ...args)).pillared)[0];
  const present = ['beacon.present', 'm', 'beacon_module=memusage', 'percent=101', 'save=True'];
  expect(await state(...present, 'test=True')).toMatchObject({ result: null });
  expect(await state(...present)).toMatchObject({ result: true, changes: { m: 'added' } });
  expect(await state(...present)).toMatchObject({
    comment: 'Job m in correct state\nBeacon m saved',
  });
  expect(await state('beacon.disabled', 'm')).toMatchObject({ changes: { m: 'disabled' } });
  expect(await state('beacon.absent', 'm', 'save=True')).toMatchObject({
    changes: { m: 'removed' },
  });
  expect(readFileSync(join(web.etc, 'minion.d/beacons.conf'), 'utf8')).toBe('');
});

test.concurrent('an sdb address is looked up to run a beacon, and saved as it is', async (t) => {
  fleet.write({ 'limits.yaml': 'percent: 0\ninterval: 0.1' });
  const memusage = [{ percent: 'sdb://site/percent' }, { interval: 'sdb://site/interval' }];
  const site = { driver: 'yaml', files: [join(fleet.root, 'limits.yaml')] };
  const web = await minion(t, 'sdb', { memusage }, { site });
  await first('sdb/memusage/');
  const saved = () => readFileSync(join(web.etc, 'minion.d/beacons.conf'), 'utf8');
  expect((await call(web, 'beacons.disable_beacon', 'memusage')).result).toBe(true);
  expect((await call(web, 'beacons.save')).comment).not.toContain('Another config file');
  expect(saved()).toContain('percent: sdb://site/percent');

  await web.stop();
  await call(web, 'state.single', 'beacon.present', 'status', 'time=all', 'save=True');
  expect(saved()).toMatch(/percent: sdb:..site.percent[^]*enabled: false[^]*time: all/);
});

test.concurrent("a tree's beacons run once synced, and one that hangs is killed", async (t) => {
  need(t, 'python3');
  const beacons = {
    counter: [{ step: 2 }, { interval: 0.2 }],
    greet: [{ word: 'hi' }, { interval: 1 }],
  };
  const web = await minion(t, 'own', beacons);
  await web.logged('Beacon "counter" is not available');
  expect(await call(web, 'saltutil.sync_beacons')).toContain('beacons.counter');
  const [one, two] = await ear.hears(/own\/counter\/tick$/, 2);
  expect(one.data).toMatchObject({ n: 2, cmd: 'north', keys: ['_beacon_name', 'step'] });
  expect(two.data.n).toBe(4);
  expect((await first('own/greet/a\\?b$')).data.text).toBe('hi own');
  expect((await first('own/boom/$')).data.error).toMatch(/boom.py:2.*no luck/);
  const { errors, unchecked } = (await fleet.runner('state.check', 'own')).json();
  expect(JSON.stringify(errors)).not.toContain('boom');
  expect(JSON.stringify(unchecked)).toContain('_beacons/boom.py');
  const refused = await call(web, 'beacons.modify', 'counter', '[{a: 1}]');
  expect(refused.comment).toContain('it needs a step');

  fleet.write({
    'salt/_beacons/greet.mjs': FILES['salt/_beacons/greet.mjs'].replace('a\\nb', 'new'),
  });
  await call(web, 'saltutil.sync_all');
  await first('own/greet/new');

  const stuck = await minion(t, 'stuck', { spin: [] }, { beacon_timeout: 3 });
  await call(stuck, 'saltutil.sync_beacons');
  expect((await first('stuck/spin/')).data.error).toContain('killed after 3 seconds');
  expect(await fleet.ask('stuck', 'test.ping')).toEqual({ stuck: true });
});

test.concurrent(
  'events outlast a master and a minion that are away, and a loss is told',
  async (t) => {
    need(t, 'python3');
    const root = folder('away');
    const flood = `def beacon(config):\n    return [{"n": n, "text": "x" * 500000} for n in range(12)]`;
    const files = {
      'pillar/top.sls': "base: {'*': [a]}",
      'pillar/a.sls': `beacons: {inotify: [files: {${root}: {mask: [create]}}]}`,
      'salt/_beacons/flood.py': flood,
    };
    const own = await stoppedAfter(
      t,
      Fleet.start({ web: { config: { loop_interval: 0.1 } } }, files),
    );
    const web = own.minion('web');
    const backlog = join(web.root, 'var/lib/brine/minion/beacon-events');
    await call(web, 'saltutil.sync_beacons');
    await Promise.all([own.master.stop(), web.stop()]);
    web.configure({ beacons: { flood: [{ run_once: true }] } });
    await web.launch().logged('the beacon flood is losing events');
    writeFileSync(join(root, 'while-away'), '');
    await until(
      'it is kept',
      () => existsSync(backlog) && readFileSync(backlog).includes('while-away'),
    );
    await web.stop('SIGKILL');

    web.configure({ beacons: {} });
    const back = await listen(await own.master.start());
    t.onTestFinished(() => back.stop().then(() => {}));
    await web.start();
    await changesUpTo('web/inotify', root, 'IN_CREATE while-away', back);
    expect((await back.hears(/beacon_events_lost/))[0].data).toMatchObject({
      beacon: 'flood',
      count: 4,
    });
    expect((await back.hears(/flood/, 8)).map(({ data }) => data.n)).toEqual([
      4, 5, 6, 7, 8, 9, 10, 11,
    ]);
    await until('nothing is kept', () => !existsSync(backlog));
  },
);

test.concurrent('the beacons of a shared config are left to Salt while that runs', async (t) => {
  const etc = join(fleet.root, 'beside/etc');
  const salt = standIn(t, 'salt-minion', '-c', etc);
  fleet.write({ 'beside/var/run/salt-minion.pid': `${salt.pid}` });
  const web = await minion(t, 'beside', { memusage: [{ percent: 0 }] });
  await web.logged('the beacon memusage is left to salt-minion');
  await call(web, 'beacons.add', 'status', '[{time: all}]');
  await ear.hears(/beside\/status/, 3);
  expect(ear.heard(/beside\/memusage/)).toEqual([]);
  await salt.stop();
  await first('beside/memusage');
});
