import { afterAll, beforeAll, expect, test } from 'vitest';
import { identify } from '../../packages/common/src/process/process-tree.ts';
import { Fleet, until } from '../support/fleet.ts';
import { heldCommand, publish, returnsOf, untilStored } from '../support/jobs.ts';

let fleet: Fleet;
beforeAll(async () => void (fleet = await Fleet.start({ web: {} })));
afterAll(() => fleet.stop());

/** A job with a child, a child in a session of its own, and an orphan. */
async function family(name: string, before = '') {
  const members = ['child', 'leader', 'orphan'].map((role) =>
    heldCommand(fleet, `${name}-${role}`),
  );
  const [child, leader, orphan] = members.map(({ text }) => `sh -c '${before}${text}'`);
  const jid = await publish(fleet, 'web', 'cmd.run', `(${orphan} &); setsid ${leader} & ${child}`);
  const pids = await Promise.all(members.map((member) => member.started()));
  return { jid, ended: () => until('all have ended', () => !pids.some(identify)) };
}

test('running and find_job show a job, and term_job ends all that it started', async () => {
  const { jid, ended } = await family('term');
  const shown = { jid, fun: 'cmd.run', tgt: 'web', pid: expect.any(Number) };
  expect(await fleet.ask('web', 'saltutil.running')).toMatchObject({ web: [shown] });
  expect(await fleet.ask('web', 'saltutil.find_job', jid)).toMatchObject({ web: shown });
  expect((await fleet.ask('web', 'saltutil.term_job', jid)).web).toContain('Signal 15 sent');
  await ended();
  await untilStored(fleet, jid, 'interrupted');
  expect((await returnsOf(fleet, jid)).web).toContain('SIGTERM');
  expect(await fleet.ask('web', 'saltutil.find_job', jid)).toEqual({ web: {} });
});

test('is_running finds a job by its function, and signal_job sends the signal that is asked for', async () => {
  const { jid, ended } = await family('signal');
  expect(await fleet.ask('web', 'saltutil.is_running', 'cmd.*')).toMatchObject({ web: [{ jid }] });
  expect(await fleet.ask('web', 'saltutil.is_running', 'state.*')).toEqual({ web: [] });
  expect((await fleet.ask('web', 'saltutil.signal_job', jid, '1')).web).toContain('Signal 1 sent');
  await ended();
  await untilStored(fleet, jid, 'interrupted');
  expect((await returnsOf(fleet, jid)).web).toContain('SIGHUP');
});

test('kill_job ends children that ignore SIGTERM, of a job that an earlier daemon began', async () => {
  const { jid, ended } = await family('kill', 'trap "" TERM; ');
  await fleet.minion('web').stop('SIGKILL');
  await fleet.minion('web').start();
  expect((await fleet.ask('web', 'saltutil.kill_job', jid)).web).toContain('Signal 9 sent');
  await ended();
  await untilStored(fleet, jid, 'interrupted');
});

test('term_all_jobs ends every job but itself', async () => {
  const jobs = [await family('one'), await family('two')];
  const sent = jobs.map(({ jid }) => expect.stringContaining(`Signal 15 sent to job ${jid}`));
  expect(await fleet.ask('web', 'saltutil.term_all_jobs')).toEqual({ web: sent });
  for (const { jid, ended } of jobs) {
    await ended();
    await untilStored(fleet, jid, 'interrupted');
  }
});

test('SIGUSR1 logs what a process is doing, and opens no debugger', async () => {
  const [web, job] = [fleet.minion('web'), heldCommand(fleet, 'reported')];
  const jid = await publish(fleet, 'web', 'cmd.run', `kill -USR1 $PPID; ${job.text}`);
  await web.logged(new RegExp(`SIGUSR1: brine-minion worker .*\\s+job ${jid}: cmd.run`));
  for (const host of [web, fleet.master]) host.signal('SIGUSR1');
  await web.logged(new RegExp(`SIGUSR1: brine-minion \\(.*\\s+job ${jid}: cmd.run`));
  await fleet.master.logged(/SIGUSR1: brine-master .*\s+minions connected: 1/);
  job.release();
  await untilStored(fleet, jid, 'returned');
  expect(web.log + fleet.master.log).not.toMatch(/debugger|inspector/i);
});

test('a command reports on SIGUSR1 to its stderr', async () => {
  const { stderr, code } = await fleet.runner('salt.cmd', 'cmd.shell', 'kill -USR1 $PPID');
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/SIGUSR1: .*\s+run \d+: runner.salt.cmd/),
  ]);
});

test('kill_job ends a job that the daemon runs itself, and spares the daemon', async () => {
  const jid = await publish(fleet, 'web', 'test.sleep', '1000');
  await untilStored(fleet, jid, 'running');
  await fleet.ask('web', 'saltutil.kill_job', jid);
  await untilStored(fleet, jid, 'interrupted');
  expect(await fleet.ask('web', 'test.ping')).toEqual({ web: true });
});
