import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { pauseAfter } from '../../packages/minion/src/link/master-link.ts';
import { Fleet, start, until } from '../support/fleet.ts';
import { heldCommand, journalOf, linesIn, publish, returnsOf } from '../support/jobs.ts';
import { statusOf, stoppedAfter, untilStored } from '../support/jobs.ts';

async function oneMinion(t: TestContext) {
  const config = { gather_job_timeout: 100 };
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }, {}, { config }));
  return { fleet, master: fleet.master, web: fleet.minion('web') };
}

test.concurrent('a job is on disk, with its publisher, before its jid is shown', async (t) => {
  const { fleet, master, web } = await oneMinion(t);
  await web.stop();
  const job = heldCommand(fleet, 'job');
  job.release();
  const argv = master.command(
    'brine',
    '--async',
    '--deliver-within=1h',
    'web',
    'cmd.run',
    job.text,
  );
  const { child, done } = start(argv, { env: { SUDO_USER: 'ada' } });
  child.stdout.once('data', () => master.signal('SIGKILL'));
  const [jid] = /\d{20}/.exec((await done).stdout)!;
  await master.stop('SIGKILL');
  expect((await fleet.runner('jobs.list_job', jid)).json()).toMatchObject({
    User: 'sudo_ada',
    Status: { web: 'queued' },
  });

  await Promise.all([master.start(), web.start()]);
  await untilStored(fleet, jid, 'returned');
  expect(job.runs()).toBe(1);
});

test.concurrent('a job is sent again until it is acknowledged, and runs once', async (t) => {
  const { fleet, master, web } = await oneMinion(t);
  const job = heldCommand(fleet, 'job');
  web.signal('SIGSTOP');
  const jid = await publish(fleet, '--deliver-within=1h', 'web', 'cmd.run', job.text);
  await Promise.all([web.stop('SIGKILL'), master.stop('SIGKILL')]);
  expect(job.runs()).toBe(0);

  await Promise.all([master.start(), web.start()]);
  await job.started();
  await web.stop('SIGKILL');
  await web.start();
  job.release();
  await untilStored(fleet, jid, 'returned');
  expect(await returnsOf(fleet, jid)).toEqual({ web: 'job' });
  expect(job.runs()).toBe(1);
});

test.concurrent('a return waits on disk through an outage and restarts of both', async (t) => {
  const { fleet, master, web } = await oneMinion(t);
  const job = heldCommand(fleet, 'job');
  const jid = await publish(fleet, 'web', 'cmd.run', job.text);
  await job.started();
  await master.stop('SIGKILL');
  job.release();
  await until('the return is kept', () => existsSync(join(journalOf(web), `${jid}.return`)));
  for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
    await web.stop(signal);
    await web.launch().logged('cannot join the master');
  }

  await master.start();
  await untilStored(fleet, jid, 'returned');
  expect(await returnsOf(fleet, jid)).toEqual({ web: 'job' });
  await until('the journal lets go of it', () => !readdirSync(journalOf(web)).join().includes(jid));
});

test.concurrent(
  'a state run that dies with its minion reports the states that finished',
  async (t) => {
    const { fleet, web } = await oneMinion(t);
    const job = heldCommand(fleet, 'job');
    const states = {
      first: { 'test.succeed_with_changes': [] },
      second: { 'cmd.run': [{ name: job.text }] },
      third: { 'test.nop': [] },
    };
    fleet.write({ 'salt/three.sls': JSON.stringify(states) });
    const waiting = fleet.brine('--static', '--out=json', 'web', 'state.apply', 'three');
    await job.started();
    const [{ jid, pid }] = (await fleet.ask('web', 'saltutil.running')).web;
    await web.stop('SIGKILL');
    process.kill(-pid, 'SIGKILL');
    await web.start();

    const { code, stdout } = await waiting;
    expect(Object.values(JSON.parse(stdout).web)).toMatchObject([
      { __id__: 'first', result: true },
      { __id__: 'interrupted', result: false, comment: expect.stringContaining('minion stopped') },
    ]);
    expect(code).toBe(1);
    expect(await statusOf(fleet, jid)).toEqual({ web: 'interrupted' });
    expect(job.runs()).toBe(1);
  },
);

test.concurrent('a job that restarts its own minion still returns', async (t) => {
  const { fleet, web } = await oneMinion(t);
  const job = heldCommand(fleet, 'job');
  const waiting = fleet.ask('web', 'cmd.run', `kill ${web.pid}; ${job.text}`);
  await web.logged('stopping on SIGTERM');
  await web.stop('SIGKILL');
  await web.start();
  job.release();
  expect(await waiting).toEqual({ web: 'job' });
  expect(job.runs()).toBe(1);
});

test.concurrent('a waiting CLI and a state run ride out restarts of the master', async (t) => {
  const { fleet, master } = await oneMinion(t);
  const job = heldCommand(fleet, 'job');
  const copy = join(fleet.root, 'copy');
  const states = {
    wait: { 'cmd.run': [{ name: job.text }] },
    [copy]: { 'file.managed': [{ source: 'salt://original' }] },
  };
  fleet.write({ 'salt/two.sls': JSON.stringify(states), 'salt/original': 'text\n' });
  const cli = start(master.command('brine', '--show-jid', 'web', 'state.apply', 'two'));
  await until('the CLI waits', () => cli.seen.stdout.includes('jid'));
  await job.started();
  await master.stop('SIGTERM');
  await master.start();
  await master.stop('SIGKILL');
  job.release();
  await master.start();
  expect(await cli.done).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Succeeded: 2'),
  });
  expect(linesIn(copy)).toEqual(['text']);
});

test('retries come within a second in a short outage, and later and scattered in a long one', () => {
  const range = (outageMs: number) => [0, 1].map((luck) => pauseAfter(outageMs, () => luck));
  expect(range(59_000)).toEqual([500, 1000]);
  expect(range(200_000)).toEqual([5000, 10_000]);
  expect(range(86_400_000)).toEqual([15_000, 30_000]);
});
