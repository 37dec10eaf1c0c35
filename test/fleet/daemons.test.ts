import { once } from 'node:events';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identify } from '../../packages/common/src/process/process-tree.ts';
import { encode } from '../../packages/common/src/protocol/codec.ts';
import { checkout, Fleet, freePort, run, start, until } from '../support/fleet.ts';
import {
  heldCommand,
  linesIn,
  standIn,
  storeOf,
  stoppedAfter,
  withStore,
} from '../support/jobs.ts';

test.concurrent('no regular expression hangs a daemon', async (t) => {
  const id = 'a'.repeat(50);
  const fleet = await stoppedAfter(t, Fleet.start({ [id]: {} }));
  expect(await fleet.ask('-E', '(a+)+b|a+$', 'match.pcre', '(a+)+b')).toEqual({ [id]: false });
  const costly = '(a+)+\\1b';
  expect((await fleet.ask(id, 'match.pcre', costly))[id]).toContain('simplify it');
  // On a busy machine, the limit on time comes before the limit on steps.
  expect((await fleet.brine('-E', costly, 'test.ping')).stderr).toMatch(/simplify it|took over/);

  const listener = start(fleet.master.command('brine-run', 'state.event', costly));
  await until('the listener is refused', async () => {
    await fleet.runner('event.send', id, '{}');
    return listener.seen.stderr.includes('simplify it');
  });
  expect((await listener.done).code).toBe(1);
});

test.concurrent(
  'a master does not say that it listens before its control socket is open',
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.create({ config: { sock_dir: '/plain/sockets' } }));
    writeFileSync(join(fleet.master.root, 'plain'), '');
    const { code, stderr } = await run(fleet.master.command('brine-master'));
    expect([code, stderr]).toEqual([1, expect.stringContaining('plain/sockets')]);
    expect(stderr).not.toContain('listening on');
  },
);

test.concurrent('after a clean stop the store is one file', async (t) => {
  const fleet = await stoppedAfter(
    t,
    Fleet.start({ web: {} }, {}, { config: { database_url: undefined } }),
  );
  await fleet.master.stop();
  expect(statSync(`${storeOf(fleet)}-wal`, { throwIfNoEntry: false })?.size ?? 0).toBe(0);
});

test.concurrent('a command has the limit on open files that the program was given', async (t) => {
  const web = (await stoppedAfter(t, Fleet.create())).addMinion('web');
  const call = [join(checkout, 'dist/brine-call.cjs'), '-c', web.etc, '--local', '--out=json'];
  const command = ['cmd.run', 'echo $(ulimit -Sn) $BRINE_NOFILE'];
  const ran = await run(['prlimit', '--nofile=500:', ...call, ...command]);
  expect(ran.json()).toEqual({ local: '500' });
});

test.concurrent("a reaction's runner is run once, whenever its master dies", async (t) => {
  const config = { reactor: [{ go: ['salt://go.sls'] }] };
  const fleet = await stoppedAfter(t, Fleet.create({ config }));
  const [{ master }, job] = [fleet, heldCommand(fleet, 'work')];
  const stages = () =>
    withStore(fleet, (db) => db.selectFrom('reactions').select('stage').execute());
  fleet.write({
    'salt/go.sls': `work: {caller.cmd.run: [args: [cmd: '${job.text}']]}`,
    // While the flag is there, a runner's process stops before it has done anything.
    'hold.cjs': `if (process.argv.includes('runner-worker') && require('fs').existsSync('@ROOT@/flag')) {
      require('fs').writeFileSync('@ROOT@/held', process.pid + '\\n');
      process.kill(process.pid, 'SIGSTOP');
    }`,
    flag: '',
  });
  master.options.prefix = ['env', `NODE_OPTIONS=--require=${fleet.root}/hold.cjs`];
  await master.start();
  await fleet.runner('event.send', 'go', '{}');
  const held = Number(await until('it is launched', () => linesIn(join(fleet.root, 'held'))[0]));
  await master.stop('SIGKILL');
  master.options.prefix = [];
  await master.start();
  await job.started();
  // The first process finds its reaction claimed.
  process.kill(held, 'SIGCONT');

  await master.stop();
  await master.start();
  expect(await stages()).toEqual([{ stage: 'started' }]);
  job.release();
  await until('it has ended', async () => (await stages()).length === 0);
  await until('the first process has gone', () => !identify(held));
  expect(job.runs()).toBe(1);
  expect(master.log).not.toContain('may not have finished');
});

test.concurrent("a state run gives way to Salt's, and shows itself to Salt", async (t) => {
  const fleet = await stoppedAfter(t, Fleet.create());
  const web = fleet.addMinion('web', { config: { file_client: 'local' } });
  const [salt, jid] = [standIn(t, 'salt-call'), '20260102030405060708'];
  const proc = join(web.root, 'var/cache/salt/minion/proc');
  fleet.write({ 'web/var/cache/salt/minion/proc/damaged': 'x' });
  writeFileSync(join(proc, jid), encode({ fun: 'state.apply', jid, pid: salt.pid }));
  const job = heldCommand(fleet, 'state');
  const state = ['state.single', 'cmd.run', job.text];
  expect((await web.call(...state)).stdout).toContain(`with jid ${jid}, by Salt`);

  const waiting = web.call(...state, 'queue=True');
  await salt.stop();
  await job.started();
  expect(readdirSync(proc)).toHaveLength(3);
  job.release();
  expect((await waiting).code).toBe(0);
  expect(readdirSync(proc)).toHaveLength(2);
});

test.concurrent('what a shared config starts is left to Salt while that runs', async (t) => {
  const reactor = [{ go: ['salt://go.sls'] }];
  const fleet = await stoppedAfter(t, Fleet.create({ config: { reactor } }));
  const [{ master }, marks] = [fleet, join(fleet.root, 'marks')];
  const mark = (what: string) => `echo ${what} >> ${marks}`;
  const schedule = {
    tick: { function: 'cmd.run', args: [mark('tick')], seconds: 1, run_on_start: true },
  };
  const web = fleet.addMinion('web', {
    config: { schedule, startup_states: 'sls', sls_list: ['up'] },
  });
  // The minions share a folder, and the masters have copies.
  const salts = [standIn(t, 'salt-minion', '-c', web.etc), standIn(t, 'salt-master')];
  fleet.write({
    'salt/up.sls': `up: {cmd.run: [name: ${mark('up')}]}`,
    'salt/go.sls': `go: {caller.cmd.run: [args: [cmd: ${mark('go')}]]}`,
    'web/var/run/salt-minion.pid': `${salts[0].pid}`,
    'master/var/run/salt-master.pid': `${salts[1].pid}`,
    'master/etc/salt/master': `reactor: ${JSON.stringify(reactor)}`,
  });
  await (await master.start()).logged('reactor is left to salt-master');
  await (await web.start()).logged('startup_states is left to salt-minion');
  await web.logged('schedule is left to salt-minion');
  await fleet.runner('event.send', 'go', '{}');
  expect(JSON.stringify(await fleet.ask('web', 'schedule.job_status', 'tick'))).toContain('"salt"');
  const own = join(fleet.root, 'own');
  const job = ['function=file.touch', `job_args=["${own}"]`, 'seconds=1', 'persist=False'];
  await fleet.ask('web', 'schedule.add', 'own', ...job);
  await until('a job that Salt lacks has run', () => existsSync(own));
  expect(existsSync(marks)).toBe(false);

  await salts[0].stop();
  await until('Brine has taken over', () => linesIn(marks).length > 1);
  expect(new Set(linesIn(marks))).toEqual(new Set(['tick']));
});

test.concurrent("a copy's unchanged jobs, and pillar's, are left to Salt", async (t) => {
  const fleet = await stoppedAfter(t, Fleet.create());
  const marks = join(fleet.root, 'marks');
  const job = (what: string) => ({
    function: 'cmd.run',
    args: [`echo ${what} >> ${marks}`],
    seconds: 1,
  });
  const same = { ...job('same'), seconds: 'sdb://site/seconds' };
  const site = { driver: 'yaml', files: ['@ROOT@/site.yaml'] };
  const web = fleet.addMinion('web', {
    config: { site, schedule: { same, edited: job('edited') } },
  });
  const salts = { same: { ...same, maxrunning: 1 }, edited: job('old') };
  fleet.write({
    'site.yaml': 'seconds: 1',
    'pillar/top.sls': "base: {'*': [a]}",
    'pillar/a.sls': `schedule: ${JSON.stringify({ pillars: job('pillar') })}`,
    'web/var/run/salt-minion.pid': `${standIn(t, 'salt-minion').pid}`,
    'web/etc/salt/minion': `schedule: ${JSON.stringify(salts)}`,
  });
  await fleet.master.start();
  await (await web.start()).logged('the job same of the schedule is left to salt-minion');
  await web.logged(/the job pillars of the schedule is left to salt-minion.*schedule\.disable/);
  await until('the edited job has run twice', () => linesIn(marks).length > 1);
  expect(new Set(linesIn(marks))).toEqual(new Set(['edited']));

  fleet.write({ 'web/etc/salt/minion.d/_schedule.conf': 'schedule: {enabled: false}' });
  await until('Brine runs all three', () => new Set(linesIn(marks)).size === 3);
});

test.concurrent(
  "pillar's limits on commands hold, also while it is broken, and for a schedule with no master",
  async (t) => {
    const files = {
      'pillar/top.sls': "base: {'*': [a]}",
      'pillar/a.sls': "cmd_blacklist_glob: ['true*']",
    };
    const fleet = await stoppedAfter(t, Fleet.start({ web: {} }, files));
    const web = fleet.minion('web');
    await fleet.ask('web', 'saltutil.refresh_pillar');
    expect((await fleet.ask('web', 'cmd.run', 'true 1')).web).toContain('not permitted');
    fleet.write({ 'pillar/a.sls': '{{ broken' });
    await web.stop();
    await web.start();
    expect((await fleet.ask('web', 'cmd.run', 'true 1')).web).toContain('not permitted');
    expect((await web.call('cmd.run', 'true 1')).stderr).toContain('not permitted');
    expect(await fleet.ask('web', 'cmd.run', 'echo other')).toEqual({ web: 'other' });
    await Promise.all([fleet.master.stop(), web.stop()]);
    const job = { function: 'cmd.run', args: ['true 2'], seconds: 1, return_job: false };
    web.configure({ schedule: { job } });
    await web.launch().logged('"true 2" is not permitted');
  },
);

test.concurrent(
  "a scheduled runner counts for maxrunning after its master's restart",
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.create());
    const [job, ticks] = [heldCommand(fleet, 'long'), join(fleet.root, 'ticks')];
    const each = (command: string) => ({
      function: 'salt.cmd',
      args: ['cmd.run', command],
      seconds: 1,
    });
    fleet.master.configure({ schedule: { long: each(job.text), tick: each(`echo >> ${ticks}`) } });
    await fleet.master.start();
    await job.started();
    await fleet.master.stop('SIGKILL');
    await fleet.master.start();
    const before = linesIn(ticks).length;
    await until('the schedule has gone on', () => linesIn(ticks).length > before + 2);
    expect(job.runs()).toBe(1);
    job.release();
    await until('it runs again', () => job.runs() > 1);
  },
);

test.concurrent.for(['ret_port', 'publish_port', 'metrics_port'])(
  'a master whose %s is taken says so, and exits',
  async (key, t) => {
    const holder = createServer().listen(0, '127.0.0.1');
    await once(holder, 'listening');
    t.onTestFinished(() => void holder.close());
    const { master } = await stoppedAfter(
      t,
      Fleet.create({ config: { [key]: holder.address().port } }),
    );
    const { code, stderr } = await run(master.command('brine-master'));
    expect([code, stderr]).toEqual([1, expect.stringContaining(`cannot listen on ${key}`)]);
  },
);

test.concurrent('a master with metrics and presence events stops cleanly', async (t) => {
  const config = { metrics_port: await freePort(), presence_events: true };
  const { master } = await stoppedAfter(t, Fleet.create({ config }));
  const daemon = start(master.command('brine-master', '--pid-file', `${master.root}/pid`));
  t.onTestFinished(() => void daemon.child.kill('SIGKILL'));
  await until('it has started', () => existsSync(`${master.root}/pid`));
  daemon.child.kill();
  expect((await daemon.done).code).toBe(0);
  expect(existsSync(`${master.root}/pid`)).toBe(false);
});

test.concurrent("the master's own calls reload its grains, and follow a rollout", async (t) => {
  const fleet = await stoppedAfter(
    t,
    Fleet.start(
      { web: {} },
      {
        'salt/reload.sls': 'a: {test.succeed_with_changes: [reload_grains: true]}\nquiet: test.nop',
        'salt/watch.sls': 'a: {salt.runner: [name: rollouts.watch, id: "{{ pillar.id }}"]}',
      },
    ),
  );
  const shown = await run(
    fleet.master.command('brine-run', '--state-verbose=False', 'state.orch', 'reload'),
  );
  expect([shown.code, shown.stdout.match(/ID: \w+/g)]).toEqual([0, ['ID: a']]);
  const started = await fleet.brine('-b1', '--async', 'web', 'test.echo', 'hello');
  const [id] = /\d{20}/.exec(started.stdout + started.stderr);
  const watched = await fleet.runner('state.orch', 'watch', `pillar={id: '${id}'}`);
  expect(Object.values(Object.values(watched.json().data)[0])).toMatchObject([
    { result: true, changes: { return: { web: 'hello' } } },
  ]);
});
