import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { encode } from '../../packages/common/src/protocol/codec.ts';
import { listen } from '../support/events.ts';
import { Fleet, until } from '../support/fleet.ts';
import { publish, returnsOf, stoppedAfter, untilStored, withStore } from '../support/jobs.ts';
import { Peer } from '../support/peer.ts';

const PASSWORD = 'hunter2"quoted';
const KEY = 'hunter2-line-one\nhunter2-line-two';
const MASK = '**********';

let fleet: Fleet;
const keys = () => join(fleet.root, 'gpg');
const gpg = (args: string[], input = '') =>
  execFileSync('gpg', ['--homedir', keys(), '--batch', ...args], {
    input,
    stdio: 'pipe',
  }).toString();

beforeAll(async () => {
  fleet = await Fleet.create();
  mkdirSync(keys(), { mode: 0o700 });
  gpg(['--passphrase', '', '--quick-generate-key', 'brine', 'future-default']);
  const sealed = (text: string) => gpg(['--armor', '--encrypt', '--recipient', 'brine'], text);
  const sls = (data: object) => `#!yaml|gpg\n${JSON.stringify(data)}`;
  fleet.write({
    'pillar/top.sls': "base: {web: [values, whole, timer], '*': [first, second]}",
    'pillar/timer.sls': sls({
      schedule: { say: { function: 'test.echo', args: [sealed('hunter2-timed')], days: 1 } },
    }),
    'salt/react.sls': sls({
      job: { 'local.test.echo': [{ tgt: 'web' }, { arg: [sealed('hunter2-reacted')] }] },
      run: { 'runner.test.arg': [{ arg: [sealed('hunter2-run')] }] },
    }),
    'pillar/values.sls': sls({
      password: sealed(PASSWORD),
      key: sealed(KEY),
      user: 'plain',
      rule: '*'.repeat(12),
      pin: sealed('123'),
      account: sealed('deploy'),
    }),
    'pillar/whole.sls': `#!gpg|yaml\n${sealed('db: {token: hunter2-token}')}`,
    'pillar/first.sls': sls({ shared: sealed('hunter2-overridden') }),
    'pillar/second.sls': sls({ shared: sealed('for-everyone') }),
    'salt/conf.jinja': `user {{ pillar.user }}
password {{ pillar.password }}
json {{ pillar.password | json }}
{{ pillar.key }}
token {{ pillar.db.token }}
`,
    'salt/site.sls': `
{% do salt['log.error']('logged ' ~ pillar.password) %}
{{ opts.root_dir }}/conf:
  file.managed: [source: 'salt://conf.jinja', template: jinja]
echo:
  cmd.run:
    - names: [echo {{ pillar.db.token }}, echo {{ pillar.key.split()[0] }}]`,
    'salt/broken.sls': 'a: b\n  c: {{ pillar.db.token }}: [',
    'salt/cut.sls': 'echo {{ pillar.db.token }}: cmd.run\nkill -9 $PPID: cmd.run',
  });
  fleet.master.configure({ gpg_keydir: keys(), reactor: [{ go: ['salt://react.sls'] }] });
  await fleet.master.start();
  await fleet.addMinion('web').start();
});

afterAll(async () => {
  execFileSync('gpgconf', ['--homedir', keys(), '--kill', 'all']);
  await fleet.stop();
});

const WAYS = {
  'a job': () => fleet.brine('--out=json', 'web', 'state.apply', 'site'),
  'brine-call': () => fleet.minion('web').call('state.apply', 'site'),
  'brine-call --local': () => {
    const { file_roots, pillar_roots, gpg_keydir } = fleet.master.options.config!;
    fleet.minion('web').configure({ file_roots, pillar_roots, gpg_keydir });
    return fleet.minion('web').call('--local', 'state.apply', 'site');
  },
};

test.for(Object.entries(WAYS))('%s masks diffs, comments, names and its log', async ([, apply]) => {
  fleet.write({ 'web/conf': 'password hunter2-before\n' });
  const ran = await apply();
  const { log, root } = fleet.minion('web');
  expect(ran.stdout + ran.stderr + log + fleet.master.log).not.toContain('hunter2');
  expect(ran.stderr + log).toContain(`logged ${MASK}`);
  const echo = { comment: `Command "echo ${MASK}" run`, changes: { stdout: MASK } };
  expect(Object.values(Object.values(ran.json())[0]!)).toMatchObject([
    { changes: { diff: expect.stringContaining(`+user plain\n+password ${MASK}\n`) } },
    echo,
    echo,
  ]);
  expect(readFileSync(join(root, 'conf'), 'utf8')).toContain(`password ${PASSWORD}\n`);
});

test('errors and interrupted runs are masked too', async () => {
  for (const sls of ['broken', 'cut']) {
    const { stdout } = await fleet.brine('web', 'state.apply', sls);
    expect(stdout).toContain(MASK);
    expect(stdout).not.toContain('hunter2');
  }
});

test("a report of drift and an orchestration's result are masked too", async () => {
  fleet.write({
    'web/conf': 'password hunter2-before\n',
    'salt/say.sls': 'say: {salt.function: [name: test.echo, tgt: web, arg: [{{ pillar.shared }}]]}',
  });
  const drift = await fleet.runner('state.drift', 'web', 'site');
  expect([drift.code, drift.stdout]).toEqual([2, expect.stringContaining(`+password ${MASK}`)]);
  expect(drift.stdout).not.toContain('hunter2');
  const { data } = (await fleet.runner('state.orchestrate', 'say')).json();
  expect(Object.values(Object.values(data)[0]!)).toMatchObject([
    { changes: { ret: { web: MASK } } },
  ]);
});

test("the daemon's own log is masked, and pillar itself is not", async () => {
  await fleet.ask('web', 'log.error', 'a hunter2-token b');
  await fleet.minion('web').logged(`a ${MASK} b`);
  expect(await fleet.ask('web', 'pillar.get', 'key')).toEqual({ web: KEY });
});

test('the store holds no secret of the pillar, and a target on one is not judged', async () => {
  expect((await fleet.runner('cache.pillar', 'web')).json().web).toMatchObject({
    password: MASK,
    pin: MASK,
    db: { token: MASK },
    user: 'plain',
  });
  expect(await fleet.ask('--preview-target', '-C', 'I@user:plain and I@pin:*')).toEqual(['web']);
  expect(await fleet.brine('-C', 'not I@db:token:hunter2-token', 'test.ping')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Left out.*web/),
  });
});

test('a template may read a stored pillar, but not take a mask for a value', async () => {
  const orchestrate = (expression) => {
    const web = "{% set web = salt.saltutil.runner('cache.pillar', tgt='web').web %}";
    fleet.write({ 'salt/peer.sls': `${web}\na: {test.nop: [name: x{{ ${expression} }}]}` });
    return fleet.runner('state.orchestrate', 'peer');
  };
  expect((await orchestrate('web.user ~ web.rule')).stdout).toContain('xplain*');
  for (const expression of [
    'web.db.token',
    "web.db.token | default('')",
    'web.db | json',
    'web.db.token | int',
    'web.db',
  ])
    expect((await orchestrate(expression)).stdout).toContain(
      'no decrypted values, such as web:db:token',
    );
});

test('no event holds a secret, whoever gives it', async (t) => {
  fleet.write({
    'salt/fire.sls': `
a: {event.send: [name: app/key, data: {key: {{ ('me:' ~ pillar.db.token) | base64_encode }} }]}`,
    'salt/tag.sls': 'app/{{ pillar.db.token }}: event.send',
    'salt/pass.sls': `
get: {salt.function: [name: pillar.get, tgt: web, arg: ['db:token']]}
say: {salt.function: [name: test.echo, tgt: web, arg: [{{ pillar.shared }}]]}
slow: {salt.function: [name: test.echo, tgt: web, batch: 1, arg: [{{ pillar.shared }}]]}`,
  });
  const ear = await stoppedAfter(t, listen(fleet.master));
  const jid = await publish(fleet, 'web', 'pillar.items');
  await untilStored(fleet, jid, 'returned');
  expect((await returnsOf(fleet, jid)).web).toMatchObject({ key: KEY, pin: '123' });
  await fleet.runner('jobs.list_job', jid);
  await fleet.runner('pillar.show_pillar', 'web');
  await fleet.runner('pillar.explain', 'web', 'shared');
  await fleet.runner('state.orchestrate', 'pass');
  await fleet.runner('jobs.list_jobs', 'search_function=test.echo');
  await fleet.runner('rollouts.list');
  const checked = await fleet.runner('state.check', 'web', 'broken');
  expect(checked.stdout).toContain(MASK);
  await fleet.ask('web', 'pillar.explain', 'key');
  await fleet.ask('web', 'cmd.run', 'echo hunter$((1+1))-token');
  expect((await fleet.brine('web', 'state.apply', 'tag')).stdout).toContain('tag must not hold');
  await fleet.ask('web', 'state.apply', 'fire');
  await ear.hears(/^app\/key$/);
  await fleet.ask('web', 'schedule.run_job', 'say');
  await fleet.runner('event.send', 'go');
  await until('the scheduled run and both reactions have returned', () => {
    const returns = ear.heard(/\/ret/).map(({ data }) => data);
    return (
      returns.some(({ schedule }) => schedule === 'say') &&
      returns.filter(({ user }) => user === 'Reactor').length === 2
    );
  });
  const events = JSON.stringify(ear.heard());
  expect(events).toContain(`"pin":"${MASK}"`);
  expect(events).not.toMatch(/hunter2|for-everyone|aHVudGVyMi/);
});

test("a state's own tag is sent as it is written, or not at all", async (t) => {
  fleet.write({
    'salt/tags.sls': `
a: {test.nop: [fire_event: 'app/{{ pillar.db.token }}']}
b: {test.nop: [name: 'app/{{ pillar.db.token }}', fire_event: True]}
c: {test.nop: [fire_event: app/deploy/done]}`,
  });
  const ear = await stoppedAfter(t, listen(fleet.master));
  expect((await fleet.brine('web', 'state.apply', 'tags')).stdout).toContain('tag must not hold');
  await ear.hears(/\/web\/app\/deploy\/done$/);
  const events = JSON.stringify(ear.heard());
  expect(events).toContain(`/web/app/${MASK}"`);
  expect(events).not.toContain('hunter2');
});

test.for(['grain', 'pillar'])('a secret goes by no %s that a minion only claims', async (type) => {
  fleet.write({
    'pillar/timer.sls': "role: {{ grains.get('role', 'web') }}",
    'salt/claim.sls': `
say: {salt.function: [name: test.echo, tgt: 'role:${type}', tgt_type: ${type}, arg: [{{ pillar.shared }}]]}`,
  });
  const claim = async (...grain) => {
    await fleet.minion('web').call('grains.setval', ...grain);
    await fleet.ask('web', 'saltutil.refresh_pillar');
  };
  await claim('role', type);
  expect(await fleet.ask(`--${type}`, `role:${type}`, 'test.ping')).toEqual({ web: true });
  expect(await fleet.runner('state.orchestrate', 'claim')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('web would not match its target by what is approved'),
  });
  await fleet.runner('pillar.approve', 'web');
  await claim('harmless', type);
  expect((await fleet.runner('state.orchestrate', 'claim')).code).toBe(0);
});

test('nor by a stored pillar of grains that it no longer reports', async () => {
  await fleet.runner('pillar.approve', 'web');
  const pillar = encode({ role: 'old' });
  await withStore(fleet, (db) => db.updateTable('minions').set({ pillar, stamp: 'old' }).execute());
  fleet.write({
    'salt/claim.sls': `
say: {salt.function: [name: test.echo, tgt: 'role:old', tgt_type: pillar, arg: [{{ pillar.shared }}]]}`,
  });
  expect((await fleet.runner('state.orchestrate', 'claim')).stdout).toContain('would not match');
});

test('a minion is told of no secret that its own pillar does not hold', async (t) => {
  const peer = await (await stoppedAfter(t, Peer.connect(fleet, 'other'))).logIn('other');
  const override = encode({ guess: 'hunter2-token' });
  const ask = { grains: encode({}), saltenv: null, pillarenv: null, override, standard: false };
  expect(await peer.ask('pillar', ask)).toMatchObject({ answer: { secrets: ['for-everyone'] } });
});

test('the store has no argument or return in clear, and opens whatever becomes of its key', async () => {
  const jid = await publish(fleet, 'web', 'test.echo', 'hunter2-typed');
  await untilStored(fleet, jid, 'returned');
  await fleet.brine('-b', '1', 'web', 'test.echo', 'hunter2-batched');
  await fleet.key('-y', '--rotate-master');
  await fleet.master.stop();
  const data = join(fleet.master.root, 'var/lib/brine/master');
  const files = readdirSync(data).filter((name) => name.startsWith('store.sqlite'));
  const stored = files.map((name) => readFileSync(join(data, name), 'latin1')).join();
  expect([stored.includes(jid), stored.includes('hunter2')]).toEqual([true, false]);
  expect(await returnsOf(fleet, jid)).toEqual({ web: 'hunter2-typed' });

  rmSync(join(data, 'pki/master.key'));
  expect((await returnsOf(fleet, jid)).web).toContain('a master.key that has been removed');
  const { Result } = (await fleet.runner('jobs.list_job', jid)).json();
  expect(Result.web).toMatchObject({ retcode: 1, success: false });
  for (const listing of ['jobs.list_jobs', 'rollouts.list']) {
    const listed = { code: 0, stdout: expect.stringContaining('has been removed') };
    expect(await fleet.runner(listing)).toMatchObject(listed);
  }
});
