import { expect, test } from 'vitest';
import { Fleet, run, until } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';

test('every way in leaves an audit record, without arguments', async (t) => {
  const fleet = await stoppedAfter(
    t,
    Fleet.start(
      { web: {} },
      {
        'salt/react.sls':
          'a: {local.test.echo: [tgt: web, arg: [x]]}\nb: {runner.salt.execute: [tgt: web, fun: test.true]}',
        'pillar/top.sls': "base: {'*': [p]}",
        'pillar/p.sls': "{% do salt.saltutil.runner('cache.clear_all', tgt='*') %}",
      },
      {
        config: {
          reactor: [{ go: ['salt://react.sls'] }],
          schedule: { tick: { function: 'test.arg', seconds: 3600, run_on_start: true } },
        },
      },
    ),
  );
  await run([...fleet.master.command('brine'), 'web', 'test.echo', 'hunter2'], {
    env: { SUDO_USER: 'ann' },
  });
  await fleet.brine('-b', '1', '-L', 'web', 'test.ping');
  await fleet.brine('-I', 'db:pw:hunter2', 'test.ping');
  await fleet.brine('-C', 'web and ( J|@pw|hunter2 or I@a:hunter2 ) and not G@os:x', 'test.ping');
  await fleet.runner('event.send', 'go');
  const lines = async () =>
    (await fleet.runner('audit.list', '1000'))
      .json()
      .map(({ user, via, operation, subject, refusal }) =>
        [
          via === 'cli' && user !== 'sudo_ann' ? 'me' : user,
          via,
          operation,
          subject,
          ...(refusal ? ['refused'] : []),
        ].join(' '),
      );
  const wanted = [
    'sudo_ann cli publish test.echo on web',
    expect.stringMatching(/^sudo_ann cli watch \d{20}$/),
    'me cli rollout test.ping on web (list)',
    'me cli runner event.send',
    'Reactor reactor publish test.echo on web',
    'Reactor reactor runner salt.execute',
    'Reactor reactor publish test.true on web',
    'root schedule runner test.arg',
    'web template runner cache.clear_all refused',
    'me cli publish test.ping on db:********** (pillar)',
    'me cli publish test.ping on web and ( J|@pw:********** or I@a:********** ) and not G@os:x (compound)',
  ];
  await until('the reactions have run', async () => (await lines()).includes(wanted[6]));
  await fleet.master.stop();
  await fleet.key('-y', '-d', 'web');
  expect(await lines()).toEqual(expect.arrayContaining([...wanted, 'me cli keys delete web']));
  expect((await fleet.runner('audit.list', '1000')).stdout).not.toContain('hunter2');
});

test('a user without a name is recorded by number', async (t) => {
  need(t, 'root', 'namespaces');
  const fleet = await stoppedAfter(t, Fleet.create());
  const nameless = ['unshare', '--user', '--map-user=54321'];
  const rotate = [...fleet.master.command('brine-key'), '-y', '--rotate-master'];
  await fleet.master.start();
  expect(await run([...nameless, ...rotate], { env: { SUDO_USER: '' } })).toMatchObject({
    code: 0,
  });
  expect((await fleet.runner('audit.list')).json()[0]).toMatchObject({ user: '54321' });
});

test('a key that the config accepts, or that succeeds another, is recorded', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({}, {}, { config: { auto_accept: true } }));
  await fleet.addMinion('web').start();
  await fleet.brine('web', 'key.rotate');
  const accepted = { user: 'web', via: 'enrolment', subject: 'accept web' };
  const ofKeys = async () =>
    (await fleet.runner('audit.list')).json().filter(({ operation }) => operation === 'keys');
  await expect.poll(ofKeys, { timeout: 20_000 }).toMatchObject([accepted, accepted]);
});

test("the master's own pillar may call only the runners that a minion's may", async (t) => {
  const fleet = await stoppedAfter(
    t,
    Fleet.start(
      { web: {} },
      {
        'salt/nop.sls': 'a: test.nop',
        'pillar/top.sls': 'base: {boss: [p]}',
        'pillar/p.sls': "seen: {{ salt.saltutil.runner('cache.grains', tgt='web') | list }}",
      },
      { config: { id: 'boss' } },
    ),
  );
  const items = await fleet.runner('salt.cmd', 'pillar.items', 'with_pillar=True');
  expect(items.json()).toEqual({ seen: ['web'] });
  fleet.write({ 'pillar/p.sls': "{% do salt.saltutil.runner('wheel.key.delete', match='web') %}" });
  const ran = await fleet.runner('state.orchestrate', 'nop', 'test=True');
  expect(ran).toMatchObject({ code: 1, stdout: expect.stringContaining('from a template') });
  expect((await fleet.brine('web', 'test.ping')).code).toBe(0);
});
