import { setTimeout as wait } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Progress } from '../../packages/master/src/rollouts/progress.ts';
import { Fleet, run, start, until } from '../support/fleet.ts';
import { controlOf, publish, withStore } from '../support/jobs.ts';
import { tracedJob } from '../support/rollouts.ts';

let fleet: Fleet;
const WEB = ['web1', 'web2', 'web3'];
const LINES = ['--out=json', '--out-indent=-1'];

const launch = (...args: string[]) => start(fleet.master.command('brine', ...args));
const watch = (id: string, ...flags: string[]) =>
  run(fleet.master.command('brine-run', ...flags, 'rollouts.watch', id));
const status = async (id: string) => (await fleet.runner('rollouts.status', id)).json();
const untilIt = (what: string, id: string, holds: (progress: Progress) => unknown) =>
  withStore(fleet, (db) => until(what, async () => holds(await Progress.read(db, id))));
const allAreBack = () =>
  until(
    'all are back',
    async () => (await controlOf(fleet).client.ask('present', null)).size === 3,
  );
const idIn = (text: string) => /\d{20}/.exec(text)![0];
const parsed = (stdout: string) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

beforeAll(async () => {
  fleet = await Fleet.start(
    { web1: {}, web2: {}, web3: {}, down: {} },
    { 'salt/bad.sls': 'bad:\n  test.fail_without_changes' },
    { config: { gather_job_timeout: 2 } },
  );
  await fleet.minion('down').stop();
});
afterAll(() => fleet.stop());

describe('a batch run', () => {
  test("prints as Salt's does, and exits with the highest return code", async () => {
    const job = tracedJob(fleet, { codes: { web1: 3, web2: 7 } });
    const { stdout, code } = await fleet.brine('-b', '50%', 'web*', ...job.words);
    const group = (id: string, retcode: number) =>
      `\nExecuting run on ['${id}']\n\njid:\n    JID\nretcode:\n    ${retcode}\n${id}:\n    ran ${id}\n`;
    expect(stdout.replaceAll(/\d{20}/g, 'JID')).toBe(
      group('web1', 3) + group('web2', 7) + group('web3', 0),
    );
    expect(code).toBe(7);
    expect(job.mostAtOnce()).toBe(1);
  });

  test('gives a free place to the next minion, without waiting for the group', async () => {
    const job = tracedJob(fleet, { held: ['web1'] });
    const brine = launch('--batch-size=2', ...LINES, '--summary', 'web*', ...job.words);
    await until('web3 has answered', () => brine.seen.stdout.includes('web3'));
    job.release('web1');
    const { stdout, stderr, code } = await brine.done;
    const answers = parsed(stdout);
    expect(answers).toEqual(
      ['web2', 'web3', 'web1'].map((id) => ({
        retcode: 0,
        jid: expect.any(String),
        [id]: `ran ${id}`,
      })),
    );
    expect(stderr).toContain("Executing run on ['web1', 'web2']");
    expect(stderr).toContain('# of minions returned: 3');
    expect(code).toBe(0);
    expect((await fleet.runner('jobs.list_job', answers[0].jid)).json()).toMatchObject({
      Target: 'web*',
      Minions: ['web1', 'web2'],
    });
  });

  test('leaves a place empty for --batch-wait, but not after the last minion', async () => {
    const args = ['-b2', '--batch-wait=0.6', '-s', '--out=json', 'web*', 'cmd.run', 'date +%s%3N'];
    const times = (await fleet.brine(...args)).json();
    expect(times.web3 - Math.min(times.web1, times.web2)).toBeGreaterThanOrEqual(600);
    const once = await fleet.brine('-b3', '--batch-wait=1h', '--out=yaml', 'web*', 'test.ping');
    expect(once.stdout.trim().split('\n').sort()).toEqual(WEB.map((id) => `${id}: true`));
  });

  test('stops at the first failure with --failhard, and names those left out', async () => {
    const args = ['-b1', '--failhard', 'web*', 'state.apply', 'bad'];
    const { stdout, stderr, code } = await fleet.brine(...args);
    expect(stdout.match(/Summary for \w+/g)).toEqual(['Summary for web1']);
    expect(stdout).toContain('No job will be sent to web2, web3.');
    expect(stderr).toContain(
      'Minion web1 returned with non-zero exit code. Batch run stopped due to failhard',
    );
    expect(code).toBe(2);
  });

  test('stops at --max-failures, and still reports those that are running', async () => {
    const job = tracedJob(fleet, { held: ['web2'], codes: { web1: 1 } });
    const brine = launch('-b2', '--max-failures=1', '-s', '-v', '--out=json', 'web*', ...job.words);
    const id = idIn((await until('it has an id', () => brine.seen.stderr)) as string);
    await untilIt('it is stopping', id, ({ stopped }) => stopped);
    job.release('web2');
    const done = await brine.done;
    expect(done.json()).toEqual({
      web1: 'ran web1',
      web2: 'ran web2',
      web3: expect.stringContaining('[Not sent]'),
    });
    expect(done.code).toBe(1);

    const second = tracedJob(fleet, { codes: { web1: 1, web2: 1 } });
    const { stderr } = await fleet.brine('-b1', '--max-failures=2', 'web*', ...second.words);
    expect(stderr).toContain('2 minions failed');
    expect(second.runs()).toEqual(['web1', 'web2']);
  });

  test('fails for minions that are absent from the start, but does not stop for them', async () => {
    const args = ['-b1', '--failhard', '-L', 'down,typo,web1', 'test.ping'];
    const { stdout, code } = await fleet.brine(...args);
    expect(stdout).toContain('Minion down did not respond. No job will be sent.');
    expect(stdout).toContain('Minion typo did not respond. No job will be sent.');
    expect(stdout).toContain('web1:\n    True');
    expect(code).toBe(1);
    expect(await fleet.ask(...args)).toEqual({
      down: 'Minion did not return. [Not connected]',
      typo: 'Minion did not return. [No accepted key has this id]',
      web1: true,
    });
    const none = await fleet.brine('-b1', '--out=json', 'nobody', 'test.ping');
    expect([none.json(), none.code]).toEqual([{}, 2]);
  });

  test('takes a --subset, and begins by itself at --batch-safe-limit', async () => {
    const some = await fleet.ask('-b1', '--subset=2', '*', 'test.ping');
    expect(Object.values(some)).toEqual([true, true]);
    const safely = (limit: number) =>
      fleet.brine(`--batch-safe-limit=${limit}`, '--batch-safe-size=2', 'web*', 'test.ping');
    expect((await safely(3)).stdout).toMatch(/NOTICE: Too many.*run on \['web1', 'web2'\]/s);
    expect((await safely(4)).stdout).not.toContain('Executing');
  });

  test.each([['-b0'], ['--max-failures=2']])('refuses %s, and runs nothing', async (flag) => {
    expect(await fleet.brine(flag, 'web*', 'test.ping')).toMatchObject({ stdout: '', code: 64 });
  });
});

describe('a rollout', () => {
  test('goes on after Ctrl-C, and is watched again with the same output', async () => {
    const job = tracedJob(fleet, { held: ['web1'], codes: { web3: 5 } });
    const brine = launch('-b1', '--summary', 'web*', ...job.words);
    await until('it has begun', () => brine.seen.stdout.includes('Executing'));
    brine.child.kill('SIGINT');
    const left = await brine.done;
    const id = idIn(left.stderr);
    expect(left.stderr).toContain(`rollouts.watch ${id}\nbrine-run rollouts.cancel ${id}`);
    expect(left.code).toBe(130);

    const watching = watch(id);
    job.release('web1');
    const live = await watching;
    expect(live.stdout).toMatch(/ran web1.*ran web2.*ran web3.*with errors: 1/s);
    expect(live.stdout.startsWith(left.stdout)).toBe(true);
    expect(await watch(id)).toMatchObject({ stdout: live.stdout, stderr: live.stderr, code: 5 });
    expect((await fleet.runner('rollouts.list')).json()[id]).toMatchObject({
      State: 'finished',
      Counts: { succeeded: 2, failed: 1 },
    });
    expect((await fleet.runner('jobs.exit_success', id)).json()).toEqual({
      web1: true,
      web2: true,
      web3: false,
    });
    expect((await fleet.runner('rollouts.cancel', id)).stderr).toContain('has already ended');
    expect(await watch('1')).toMatchObject({
      stderr: expect.stringMatching(/no rollout/),
      code: 1,
    });
  });

  test('waits for a minion that is offline, with --deliver-within', async () => {
    const id = await publish(fleet, '-b1', '--deliver-within=1h', '-L', 'down,web1', 'test.ping');
    await untilIt('web1 is done', id, ({ done }) => done.has('web1'));
    await fleet.minion('down').start();
    expect((await watch(id)).code).toBe(0);
    await fleet.minion('down').stop();

    const late = await fleet.brine('-b1', '--deliver-within=1', '-L', 'down,web1', 'test.ping');
    expect(late.stdout).toMatch(/web1:\n {4}True\nMinion down did not respond/);
    expect(late.code).toBe(1);
  });

  test("keeps a lost minion's place, until it is back or is released", async () => {
    const job = tracedJob(fleet, { held: ['web1', 'web2'] });
    const id = await publish(fleet, '-b1', 'web*', ...job.words);
    const lose = async (minion: string) => {
      await job.started(minion);
      await fleet.minion(minion).stop('SIGKILL');
      await untilIt('it is lost', id, ({ lost }) => lost.has(minion));
    };
    await lose('web1');
    expect((await fleet.runner('rollouts.release', id, 'web3')).code).toBe(1);
    expect((await status(id)).Minions).toEqual({ web1: 'lost', web2: 'waiting', web3: 'waiting' });
    expect(job.runs()).toEqual(['web1']);
    job.release('web1');
    await fleet.minion('web1').start();

    await lose('web2');
    await fleet.runner('rollouts.release', id, 'web2');
    const { stdout, stderr, code } = await watch(id);
    expect(stdout).toMatch(/ran web1.*\[No response\].*ran web3/s);
    expect(stderr).toContain('web2 is out of touch');
    expect(code).toBe(1);
    job.release('web2');
    await fleet.minion('web2').start();
  });

  test('stops when lost minions have held every place for --batch-lost-wait', async () => {
    const job = tracedJob(fleet, { held: ['web1'] });
    const brine = launch('-b1', '--batch-lost-wait=0.2', 'web*', ...job.words);
    await job.started('web1');
    await fleet.minion('web1').stop('SIGKILL');
    const { stderr, code } = await brine.done;
    expect(stderr).toContain('Every place is held by a minion that is out of touch');
    expect([job.runs(), code]).toEqual([['web1'], 1]);
    job.release('web1');
    await fleet.minion('web1').start();
  });

  test('is cancelled with the master down, and lets the running minion finish', async () => {
    const job = tracedJob(fleet, { held: ['web1'] });
    const id = await publish(fleet, '-b1', 'web*', ...job.words);
    await job.started('web1');
    await fleet.master.stop('SIGKILL');
    expect((await fleet.runner('rollouts.cancel', id)).json()).toEqual({
      'not sent': ['web2', 'web3'],
      running: ['web1'],
    });
    job.release('web1');
    await fleet.master.start();
    const { stdout, stderr, code } = await watch(id);
    expect(stdout).toContain('ran web1');
    expect(stderr).toContain('Batch run cancelled by');
    expect([job.runs(), code, (await status(id)).State]).toEqual([['web1'], 1, 'cancelled']);
  });

  test('outlives kills of the master, and sends again a job that never arrived', async () => {
    const job = tracedJob(fleet, { held: ['web1'] });
    await allAreBack();
    fleet.master.configure({ gather_job_timeout: 60 });
    const brine = launch('-b1', '-t2', '--failhard', ...LINES, 'web*', ...job.words);
    await job.started('web1');
    await fleet.master.stop('SIGKILL');
    await fleet.master.start();
    // On PostgreSQL the dead master, with its minions, passes for living a little longer.
    await fleet.brine('-b2', '--deliver-within=1m', '-L', 'web1,web2', 'test.ping');

    fleet.minion('web2').signal('SIGSTOP');
    job.release('web1');
    await until('web2 is sent it', () => brine.seen.stderr.includes("['web2']"));
    await Promise.all([fleet.master.stop('SIGKILL'), fleet.minion('web2').stop('SIGKILL')]);
    await wait(2000);
    await fleet.master.start();
    await fleet.minion('web2').start();
    const { stdout, stderr, code } = await brine.done;
    expect(
      parsed(stdout)
        .map((answer) => Object.keys(answer)[2])
        .sort(),
    ).toEqual(WEB);
    expect(stderr.match(/\['web2'\]/g)).toHaveLength(2);
    expect([job.runs(), job.mostAtOnce(), code]).toEqual([WEB, 1, 0]);
  });

  test('keeps its early returns for as long as it runs, and then expires with them', async () => {
    await fleet.master.stop();
    fleet.master.configure({ keep_jobs_seconds: 1 });
    await fleet.master.start();
    await allAreBack();
    const job = tracedJob(fleet, { held: ['web2'] });
    const id = await publish(fleet, '-b1', '-t1', '-L', 'web1,web2', ...job.words);
    await until('both have started', () => job.runs().length === 2);
    const later = await publish(fleet, '-t1', 'web1', 'test.ping');
    const jids = () =>
      withStore(fleet, async (db) =>
        (await db.selectFrom('jobs').select('jid').execute()).map(({ jid }) => jid),
      );
    await until('a later job has expired', async () => !(await jids()).includes(later));
    expect((await fleet.runner('jobs.lookup_jid', id)).json()).toEqual({ web1: 'ran web1' });
    job.release('web2');
    await until('all has expired', async () => (await jids()).length === 0);
    expect((await fleet.runner('rollouts.list')).json()).toEqual({});
  });
});
