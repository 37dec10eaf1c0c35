import { chmodSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { Fleet, run, until, type HostOptions } from '../support/fleet.ts';

async function manualFleet({ onTestFinished }: TestContext, config: HostOptions['config'] = {}) {
  const fleet = await Fleet.create({ config: { auto_accept: false, ...config } });
  onTestFinished(() => fleet.stop());
  return fleet;
}

const listing = async (fleet: Fleet) => (await fleet.key('--out=json')).json();
const modeOf = (...path: string[]) => statSync(join(...path)).mode & 0o777;

test.concurrent('a key goes from pending to accepted to deleted, each at once', async (context) => {
  const fleet = await manualFleet(context);
  // So long that only being told could explain a prompt connection.
  const minion = fleet.addMinion('web1', { config: { acceptance_wait_time: 600 } }).launch();
  await minion.logged('cannot join the master');
  await fleet.master.start();
  await minion.logged("run 'brine-key -a web1'");
  expect((await fleet.key('-L')).stdout).toBe(
    'Accepted Keys:\nDenied Keys:\nUnaccepted Keys:\nweb1\nRejected Keys:\n',
  );
  const refused = await minion.call('test.ping');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('not accepted yet')]);

  const finger = (await minion.call('--local', 'key.finger')).json().local;
  expect(finger).toMatch(/^([\da-f]{2}:){31}[\da-f]{2}$/);
  expect((await fleet.key('-f', 'web1')).stdout).toBe(`Unaccepted Keys:\nweb1:  ${finger}\n`);

  expect((await fleet.key('-a', 'web1')).code).toBe(1);
  const accepted = await run(fleet.master.command('brine-key', '-a', 'web*'), { input: '\n' });
  expect(accepted.stdout).toBe(
    'The following keys are going to be accepted:\nUnaccepted Keys:\nweb1\nProceed? [n/Y] Key for minion web1 accepted.\n',
  );
  expect(await fleet.ask('web1', 'test.ping')).toEqual({ web1: true });
  expect((await fleet.key('-l', 'acc', '--out=json')).json()).toEqual({ minions: ['web1'] });

  expect(modeOf(fleet.master.root, 'var/lib/brine/master/pki/master.key')).toBe(0o600);
  expect(modeOf(fleet.master.root, 'var/lib/brine/master/store.sqlite')).toBe(0o600);
  expect(modeOf(fleet.master.root, 'var/run/brine/master')).toBe(0o700);
  expect(modeOf(minion.root, 'var/lib/brine/minion/pki/minion.key')).toBe(0o600);

  expect((await fleet.key('-y', '-d', 'web1')).stdout).toBe('Key for minion web1 deleted.\n');
  expect((await fleet.brine('web1', 'test.ping')).code).toBe(2);
  expect([await minion.stop(), await fleet.master.stop()]).toEqual([0, 0]);
});

test.concurrent('keys are managed with the master down', async (context) => {
  const fleet = await manualFleet(context);
  await fleet.master.start();
  const [web, db] = ['web1', 'db1'].map((id) => fleet.addMinion(id).launch());
  await Promise.all([web!.logged('not accepted yet'), db!.logged('not accepted yet')]);
  await fleet.master.stop();
  await fleet.key('-y', '-a', 'web1');
  await fleet.key('-y', '-R');
  expect(await listing(fleet)).toEqual({
    minions: ['web1'],
    minions_denied: [],
    minions_pre: [],
    minions_rejected: ['db1'],
  });
  expect(await fleet.key('-y', '-a', 'db1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not match'),
  });
  const lost = await fleet.brine('--out=json', '*', 'test.ping');
  expect(lost).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('not responding'),
  });

  await fleet.master.start();
  await Promise.all([web!.logged('connected to the master'), db!.logged('has rejected')]);
  expect(await fleet.ask('*', 'test.ping')).toEqual({ web1: true });
});

test.concurrent('autosign_file and autoreject_file rule on new keys', async (context) => {
  const fleet = await manualFleet(context, { autosign_file: '/sign', autoreject_file: '/reject' });
  const sign = join(fleet.master.root, 'sign');
  writeFileSync(sign, '\ufeff# ours\r\nweb*\r\n\r\n  db\\d+\r\nmail.lan\r\n');
  writeFileSync(join(fleet.master.root, 'reject'), 'web9\n');
  await fleet.master.start();
  const offer = (id: string) => fleet.addMinion(id).call('test.ping');
  await Promise.all(['web1', 'web9', 'db22', 'we', 'mail-lan'].map(offer));
  chmodSync(sign, 0o666);
  await offer('web2');
  expect(await listing(fleet)).toMatchObject({
    minions: ['db22', 'web1'],
    minions_pre: ['mail-lan', 'we', 'web2'],
    minions_rejected: ['web9'],
  });
  await fleet.master.logged('others can write to it');
});

test.concurrent('master_finger admits only that master', async (context) => {
  const fleet = await manualFleet(context, { auto_accept: true });
  const finger = (await fleet.key('-F', '--out=json')).json().local['master.pub'];
  await fleet.master.start();
  const minion = fleet.addMinion('web1', { config: { master_finger: '00:11' } });
  expect(await minion.call('test.ping')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(finger),
  });
  minion.configure({ master_finger: finger });
  expect((await minion.call('key.finger_master')).json()).toEqual({ local: finger });
});

test.concurrent(
  'a daemon takes its id from minion_id, logs JSON on request, and runs once',
  async (context) => {
    const fleet = await manualFleet(context, { auto_accept: true });
    await fleet.master.start();
    // Longer than the path of a Unix socket may be.
    const minion = fleet.addMinion('', { config: { id: undefined } }, 'deep'.repeat(30));
    mkdirSync(minion.etc, { recursive: true });
    writeFileSync(join(minion.etc, 'minion_id'), '007\r\n');
    await minion.start('--log-format', 'json');
    expect(JSON.parse(minion.log.trim().split('\n').at(-1)!)).toMatchObject({
      level: 'info',
      msg: 'connected to the master as 007',
    });
    expect(await fleet.ask('007', 'saltutil.running')).toEqual({ '007': [] });
    const second = await run(minion.command('brine-minion'));
    expect(second).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('another brine-minion'),
    });
  },
);

test.concurrent('a master that stops during a job is never exit 0', async (context) => {
  const fleet = await manualFleet(context, { auto_accept: true, gather_job_timeout: 3 });
  await fleet.master.start();
  await fleet.addMinion('web1').start();
  const waiting = fleet.brine('--out=json', 'web1', 'test.sleep', '100');
  await until(
    'it runs',
    async () => Object.keys((await fleet.runner('jobs.active')).json()).length,
  );
  await fleet.master.stop('SIGKILL');
  expect(await waiting).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('jobs.lookup_jid'),
  });
});
