import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { encode } from '../../packages/common/src/protocol/codec.ts';
import { Dict } from '../../packages/common/src/values/value.ts';
import { listen, type Ear } from '../support/events.ts';
import { Fleet, run } from '../support/fleet.ts';
import { Peer } from '../support/peer.ts';

const STAMP = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}$/);

const STATES = `
ok: {test.succeed_with_changes: [fire_event: True]}
bad: {test.fail_without_changes: [fire_event: my/tag]}
"two\\nlines": {test.nop: [fire_event: True]}
state/sent: {event.send: [data: {a: 1}, extra: 2]}
state/watched: {event.wait: [watch: [ok]]}
state/idle: {event.wait: []}
`;

let fleet: Fleet;
let all: Ear;
let peer: Peer;

const fire = (tag: string, fields: unknown = {}, token = randomUUID()) =>
  peer.ask('event', { token, tag, fields: encode(fields), jid: null });

beforeAll(async () => {
  const config = { presence_events: true, loop_interval: 0.5 };
  fleet = await Fleet.start(
    {},
    {
      'salt/s.sls': STATES,
      'salt/orch.sls': 'orch/sent: {event.send: [data: {a: 1}, fire_event: step]}',
    },
    { config },
  );
  all = await listen(fleet.master);
  const own = { grains: { role: 'web' }, start_event_grains: ['role', 'absent'] };
  await fleet.addMinion('web', { config: own }).start();
  peer = await (await Peer.connect(fleet, 'other')).logIn('other');
});
afterAll(async () => {
  await Promise.all([all.stop(), peer.stop()]);
  await fleet.stop();
});

test("a minion's key and start", async () => {
  const started = { id: 'web', data: expect.stringMatching(/^Minion web started at /) };
  expect((await all.hears(/^salt\/auth$/))[0].data).toMatchObject({ id: 'web', act: 'accept' });
  const events = await all.hears(/start$/, 2);
  expect(events).toMatchObject([
    { tag: 'salt/minion/web/start', data: started },
    { tag: 'minion_start', data: started },
  ]);
  expect(events[0].data.grains).toEqual({ role: 'web' });
});

test("a job's events, and the event that it sends", async () => {
  expect(await fleet.ask('web', 'event.send', 'app/x', 'v=7')).toEqual({ web: true });
  const [{ data: ret }] = await all.hears(/\/ret\/web$/);
  const { jid } = ret;
  const arg = ['app/x', { __kwarg__: true, v: 7 }];
  expect(ret).toMatchObject({ id: 'web', fun: 'event.send', return: true, retcode: 0 });
  expect(all.heard(new RegExp(`${jid}|app/x`)).slice(0, 3)).toMatchObject([
    { tag: jid, data: { minions: ['web'] } },
    { tag: `salt/job/${jid}/new`, data: { jid, tgt: 'web', tgt_type: 'glob', arg, missing: [] } },
    { tag: 'app/x', data: { id: 'web', tag: 'app/x', data: { v: 7 }, _stamp: STAMP } },
  ]);
});

test('event.send adds what is asked for, and a minion cannot give itself another id', async () => {
  const more = ['with_grains=[role]', 'with_env_opts=True', 'preload={p: 1, id: db, _stamp: x}'];
  await fleet.minion('web').call('event.send', 'app/y', '{a: 1}', ...more);
  expect((await all.hears(/app\/y/))[0].data).toEqual({
    id: 'web',
    tag: 'app/y',
    cmd: '_minion_event',
    p: 1,
    data: { grains: { role: 'web' }, saltenv: null, pillarenv: null, a: 1 },
    _stamp: STAMP,
  });
});

test('without a master, nothing is sent and that is said', async () => {
  const sent = await fleet.minion('web').call('--local', 'event.fire_master', 'text', 'app/z');
  expect([sent.json(), sent.stderr]).toEqual([
    { local: false },
    expect.stringMatching(/no master/),
  ]);
});

test('states fire events, and a failed one has its own', async () => {
  const dry = await fleet.ask('web', 'state.apply', 's', 'test=True');
  expect(dry.web['event_|-state/sent_|-state/sent_|-send']).toMatchObject({
    result: null,
    comment: 'Event would have been fired',
  });
  expect(all.heard(/^state\//)).toEqual([]);

  const { web } = await fleet.ask('web', 'state.sls', 's', 'state_events=True');
  expect(web['event_|-state/sent_|-state/sent_|-send']).toMatchObject({
    changes: { tag: 'state/sent', data: { a: 1 } },
    comment: 'Event fired',
  });
  const [failed, ...others] = await all.hears(/sub\/web\/error\/state.sls$/);
  const { jid } = failed.data;
  expect(others).toEqual([]);
  expect(failed.data).toMatchObject({ id: 'web', __id__: 'bad', retcode: 2, fun: 'state.sls' });
  expect(all.heard(new RegExp(`^state/|state_result/${jid}|${jid}/prog`))).toMatchObject([
    { tag: `salt/state_result/${jid}/web/ok`, data: { jid, data: { ret: { result: true } } } },
    { tag: `salt/state_result/${jid}/web/my/tag` },
    { tag: `salt/state_result/${jid}/web/two lines` },
    { tag: 'state/sent', data: { data: { a: 1, extra: 2 } } },
    { tag: `salt/job/${jid}/prog/web/3`, data: { data: { len: 6, ret: { name: 'state/sent' } } } },
    { tag: 'state/watched' },
    { tag: `salt/job/${jid}/prog/web/4` },
    { tag: `salt/job/${jid}/prog/web/5` },
  ]);
});

test('so do the states of an orchestration', async () => {
  expect((await fleet.runner('state.orchestrate', 'orch')).code).toBe(0);
  expect(await all.hears(/^orch|_master\/step$/, 2)).toMatchObject([
    { tag: 'orch/sent', data: { data: { a: 1 } } },
    { data: { ret: { comment: 'Event fired' } } },
  ]);
});

test('a function that throws fires _salt_error', async () => {
  await fleet.ask('web', 'test.exception', 'boom');
  expect((await all.hears(/^_salt_error$/))[0].data).toMatchObject({
    id: 'web',
    data: { message: 'The minion function caused an exception: boom' },
  });
});

test("a minion is refused the master's tags, another's, and what would break a line", async () => {
  const jid = '20260101000000000000';
  const refused = [
    'salt/auth',
    'salt/key',
    'minion_start',
    'salt/presence/change',
    'salt/reactor/loop',
    jid,
    `salt/job/${jid}/ret/other`,
    `salt/job/${jid}/prog/web/1`,
    `salt/run/${jid}/ret`,
    'salt/minion/web/start',
    `salt/state_result/${jid}/web/x`,
    'minion/refresh/web',
  ];
  expect(await Promise.all(refused.map((tag) => fire(tag)))).toEqual(
    refused.map((tag) => ({ error: `the tag '${tag}' is the master's, or another minion's` })),
  );
  for (const tag of ['salt/keystone/up', 'salt/minion/other/ready'])
    expect(await fire(tag)).toEqual({ answer: null });
  const broken = await fleet.minion('web').call('event.send', 'a\nsalt/key');
  expect([broken.code, broken.stderr]).toEqual([1, expect.stringMatching(/cannot hold tabs/)]);
});

test('a repeated request fires once, and an event that is not JSON ends no listener', async () => {
  const token = randomUUID();
  await Promise.all([fire('once/a', {}, token), fire('once/a', {}, token)]);
  await fire('once/b', { data: Buffer.from([0xff]) });
  await fire('once/c', new Dict([[Buffer.from([0xff]), 1]]));
  await all.hears(/once\/c/);
  expect(all.heard(/^once/)).toMatchObject([
    { tag: 'once/a' },
    { tag: 'once/b', data: { data: '/w==' } },
    { tag: 'once/c', data: { _repr: expect.stringContaining(String.raw`b'\xff'`) } },
  ]);
});

test('state.event takes a regular expression, a count and pretty', async () => {
  const ear = await listen(fleet.master, 'r/(1|2)', 'count=1', 'pretty=True');
  await fire('r/12');
  await fleet.runner('event.send', 'r/1', '{b: 1, a: é}');
  const { code, stdout } = await ear.done;
  expect([code, stdout.replace(/\d{4}-[^"]+/, 'T')]).toEqual([
    0,
    'r/1\t{\n    "_stamp": "T",\n    "a": "é",\n    "b": 1\n}\n',
  ]);
});

test('state.event ends when its reader does', async () => {
  const words = fleet.master.command('brine-run', 'state.event', 'salt/presence/present');
  const { stdout } = await run(['sh', '-c', '"$@" | head -n 1', 'sh', ...words]);
  expect(stdout).toMatch(/^salt\/presence\/present\t\{"present": \["web"\], "_stamp": .*\}\n$/);
});

test('presence events tell of each coming and going once', async () => {
  const brief = await (await Peer.connect(fleet, 'brief')).takeJobs('brief');
  await all.hears(/presence\/change/, 2);
  await brief.send({ type: 'bye' });
  expect((await all.hears(/presence\/change/, 3)).map(({ data }) => data)).toMatchObject([
    { new: ['web'], lost: [] },
    { new: ['brief'], lost: [] },
    { new: [], lost: ['brief'] },
  ]);
  await brief.stop();
});

test('a listener that stops reading is cut off and told so, and the others go on', async () => {
  await all.stop();
  const stopped = await listen(fleet.master, 'big/*');
  const last = await listen(fleet.master, 'big/last', 'count=1', 'quiet=True');
  stopped.child.kill('SIGSTOP');
  const data = 'x'.repeat(1_000_000);
  for (let n = 0; n < 10; n += 1)
    await Promise.all([1, 2, 3, 4].map(() => fire('big/a', { data })));
  await fire('big/last');
  expect(await last.done).toMatchObject({ code: 0, stdout: '' });
  stopped.child.kill('SIGCONT');
  const { code, stderr } = await stopped.done;
  expect([code, stderr]).toEqual([1, expect.stringContaining('fell too far behind')]);
  expect(stopped.seen.stdout.split('\n').length).toBeLessThan(37);
});

test('through a restart of the master, a listener is warned and no minion starts again', async () => {
  const ear = await listen(fleet.master, 'app/back|.*start', 'count=1');
  fleet.minion('web').signal('SIGSTOP');
  await fleet.master.stop('SIGKILL');
  await fleet.master.start();
  await ear.warnsOfGap();
  fleet.minion('web').signal('SIGCONT');
  await fleet.master.logged('web is connected');
  await fleet.runner('event.send', 'app/back');
  expect(await ear.done).toMatchObject({ code: 0, stdout: expect.stringMatching(/^app\/back\t/) });
});
