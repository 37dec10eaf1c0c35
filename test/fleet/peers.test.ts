import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, run } from '../support/fleet.ts';
import { Peer } from '../support/peer.ts';

let fleet: Fleet;
beforeAll(async () => {
  const config = {
    peer: {
      web1: ['test\\..*', 'publish.*', 'grains.setval', { 'db*': ['grains.get'] }],
      raw: ['test.ping'],
    },
    peer_run: { web1: ['manage.up', 'wheel.*'] },
  };
  const files = {
    'pillar/top.sls': "base: {'G@role:admin': [admin]}",
    'pillar/admin.sls': 'password: hunter2',
  };
  fleet = await Fleet.start({ web1: {}, web10: {}, db: {} }, files, { config });
});
afterAll(() => fleet.stop());

const call = (...args: string[]) => fleet.minion('web1').call(...args);
const value = async (...args: string[]) => (await call(...args)).json().local;

test('a minion runs what peer grants it, with arguments, from brine-call or a job', async () => {
  const [pings, args, several, full, nested] = await Promise.all([
    value('publish.publish', '*', 'test.ping', 'timeout=30'),
    value('publish.publish', 'db', 'test.arg', `arg=['1', 'a b', 'n=2']`, 'timeout=30'),
    value('publish.publish', 'db', 'test.ping,test.echo', `arg=['', hi]`, 'timeout=30'),
    value('publish.full_data', 'G@id:db', 'grains.get', 'id', 'compound', 'timeout=30'),
    fleet.ask('web1', 'publish.publish', 'web1', 'test.echo', 'me', 'timeout=30'),
  ]);
  expect(pings).toEqual({ db: true, web1: true, web10: true });
  expect(args.db).toMatchObject({ args: [1, 'a b'], kwargs: { n: 2 } });
  expect(several).toEqual({ db: { 'test.ping': true, 'test.echo': 'hi' } });
  expect(full).toMatchObject({ db: { ret: 'db', retcode: 0 } });
  expect(nested).toEqual({ web1: { web1: 'me' } });
});

test('a peer that is late, or a target that matches nothing, is no success', async () => {
  const results = await Promise.all([
    call('publish.publish', 'db', 'test.sleep', '20', 'timeout=0.3'),
    call('publish.publish', 'nobody', 'test.ping'),
  ]);
  for (const one of results) expect([one.code, one.json()]).toEqual([1, { local: {} }]);
});

test('all else is refused, and audited under the name of the minion', async () => {
  const refused = await Promise.all([
    call('publish.publish', 'db', 'cmd.run', 'true'),
    call('publish.publish', 'db', 'test.ping,cmd.run'),
    call('publish.publish', 'db', 'grains.get_or_set_hash', 'x'),
    call('publish.publish', '*', 'grains.get', 'id'),
    call('publish.publish', 'db', 'publish.runner', 'manage.up'),
    fleet.minion('web10').call('publish.publish', 'db', 'test.ping'),
    call('publish.runner', 'jobs.list_jobs'),
    call('publish.runner', 'wheel.key.list_all'),
  ]);
  for (const { code, stderr } of refused)
    expect([code, stderr]).toEqual([1, expect.stringMatching(/peer(_run)? does not let web1/)]);
  const spelling = await call('publish.publish', 'I@password:h*', 'test.ping', 'tgt_type=compound');
  expect(spelling.stderr).toContain('only exactly');
  expect((await fleet.runner('audit.list')).stdout).toContain('does not let web10 publish');
});

test('a minion starts the runners that peer_run grants it', async () => {
  expect(await value('publish.runner', 'manage.up')).toEqual(['db', 'web1', 'web10']);
});

test("a peer's job does not approve grains, as an operator's does", async () => {
  const password = async () => (await value('pillar.items')).password;
  await value('publish.publish', 'web1', 'grains.setval', 'arg=[role, admin]', 'timeout=30');
  expect(await value('grains.get', 'role')).toBe('admin');
  expect((await call('pillar.items')).stdout).not.toContain('hunter2');
  await fleet.runner('pillar.approve', 'web1');
  expect(await password()).toBe('hunter2');
});

test("a repeated request publishes once, and a minion cannot read another's job", async (t) => {
  const peer = await (await Peer.connect(fleet, 'raw')).logIn('raw');
  t.onTestFinished(() => peer.stop());
  const calls = [{ fun: 'test.ping', args: [], kwargs: {} }];
  const job = { calls, target: 'db', targetType: 'glob', timeoutMs: 30_000 };
  const request = { ...job, token: randomUUID(), jid: null };
  expect(await peer.ask('peerPublish', request)).toMatchObject({ answer: { minions: ['db'] } });
  expect(JSON.stringify(await peer.ask('peerPublish', request))).toContain('not repeated');
  const [jid] = /\d{20}/.exec((await fleet.brine('--async', 'db', 'test.ping')).stdout)!;
  const read = await peer.ask('peerReturns', { jid, timeoutMs: 1000 });
  expect(JSON.stringify(read)).toContain('does not let raw watch');
});

test('a minion with no grant cannot fill the audit trail', async (t) => {
  const peer = await (await Peer.connect(fleet, 'noisy')).logIn('noisy');
  t.onTestFinished(() => peer.stop());
  const request = { token: randomUUID(), jid: null, call: { fun: 'x.y', args: [], kwargs: {} } };
  for (let round = 0; round < 15; round += 1) {
    const answers = await Promise.all(
      Array.from({ length: 10 }, () => peer.ask('peerRun', request)),
    );
    for (const answer of answers) expect(JSON.stringify(answer)).toContain('not let noisy');
  }
  await fleet.master.logged('noisy is refused as a peer too often');
  const { stdout } = await fleet.runner('audit.list', '1000');
  expect(stdout.match(/does not let noisy/g)?.length).toBeOneOf([100, 101]);
});

test('a master does not start with a rule that it cannot follow', async (t) => {
  const other = await Fleet.create();
  t.onTestFinished(() => other.stop());
  const faults = {
    "peer: '('": { web: ['('] },
    'expected a pattern of functions': { web: [{ '*': [{ 'cmd.run': { args: ['ls'] } }] }] },
  };
  for (const [fault, peer] of Object.entries(faults)) {
    other.master.configure({ peer });
    for (const command of [
      ['brine-master', '--check-config'],
      ['brine-run', 'state.check'],
    ]) {
      const { code, stdout, stderr } = await run(other.master.command(...command));
      expect([code === 0, stdout + stderr]).toEqual([false, expect.stringContaining(fault)]);
    }
  }
});
