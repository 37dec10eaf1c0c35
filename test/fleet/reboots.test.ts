import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { Fleet, start, until } from '../support/fleet.ts';
import { linesIn } from '../support/jobs.ts';
import { unmet } from '../support/needs.ts';

const IDS = ['a', 'b'];

describe.skipIf(unmet('root', 'namespaces', 'setpriv'))('reboots', () => {
  let fleet: Fleet;
  const asked = (id: string) => linesIn(join(fleet.root, `${id}.asked`));
  const isAsked = (id: string) => until(`${id} is told to go down`, () => asked(id).length > 0);
  const status = async (id: string) => (await fleet.runner('rollouts.status', id)).json();

  /** The minion has a boot id of its own and a script for `shutdown`. The real one could do nothing. */
  const confined = (id: string) => [
    ...'unshare -m sh -c'.split(' '),
    `mount --bind ${fleet.root}/${id}.boot /proc/sys/kernel/random/boot_id &&
     mount -t tmpfs none /run && PATH=${fleet.root}/bin:$PATH ASKED=${fleet.root}/${id}.asked \
     exec setpriv --bounding-set=-sys_boot,-sys_time "$@"`,
    'sh',
  ];

  async function boot(id: string) {
    await fleet.minion(id).stop('SIGKILL');
    fleet.write({ [`${id}.boot`]: randomUUID() });
    await fleet.minion(id).start();
  }

  async function rollOut(...args: string[]) {
    const { stdout, stderr } = await fleet.brine('--async', '-b', '1', ...args);
    return /\d{20}/.exec(stdout + stderr)![0];
  }

  beforeAll(async () => {
    fleet = await Fleet.create();
    fleet.write({
      'bin/shutdown': `#!/bin/sh
[ "$2" = 49 ] && echo 'Access denied' >&2 && exit 1
echo "$@" >> $ASKED`,
      'salt/kernel.sls': 'system.reboot: module.run\nafter: {test.succeed_without_changes: []}',
    });
    await fleet.master.start();
    for (const id of IDS) fleet.addMinion(id, { prefix: confined(id) });
    await Promise.all(IDS.map(boot));
  });
  beforeEach(() => {
    for (const id of IDS) rmSync(join(fleet.root, `${id}.asked`), { force: true });
  });
  afterAll(() => fleet.stop());

  test('a later reboot is ordered at once, and its failure is reported', async () => {
    expect(await fleet.ask('a', 'system.reboot', '5')).toEqual({ a: '' });
    expect(asked('a')).toEqual(['-r 5']);
    const refused = await fleet.brine('a', 'system.shutdown', '49');
    expect([refused.code, refused.stdout]).toEqual([1, expect.stringContaining('Access denied')]);
    expect((await fleet.brine('a', 'system.reboot', 'at_time=-c')).stdout).toContain('HH:MM');
  });

  test('a time of day is never taken for minutes', async () => {
    const { code, stdout } = await fleet.brine('a', 'system.reboot', 'at_time=23:30');
    expect([code, stdout]).toEqual([1, expect.stringMatching(/1410m.*"'23:30'"/)]);
    for (const when of ["'23:30'", '1410m', '09:30']) await fleet.ask('a', 'system.reboot', when);
    expect(asked('a')).toEqual(['-r 23:30', '-r 1410', '-r 09:30']);
  });

  test('a rollout does not wait for a host that is turned off', async () => {
    expect((await fleet.brine('-b', '1', '*', 'system.shutdown')).code).toBe(0);
    await Promise.all(IDS.map(isAsked));
    expect(IDS.map(asked)).toEqual([['-h now'], ['-h now']]);
  });

  test('a state that reboots lets its run finish, and the minion can be released', async () => {
    const id = await rollOut('a', 'state.apply', 'kernel');
    await isAsked('a');
    const { a } = (await fleet.runner('jobs.lookup_jid', id)).json();
    expect(Object.values(a)).toMatchObject([{ result: true }, { result: true }]);
    await until('it is awaited', async () => (await status(id)).Minions.a === 'rebooting');
    expect((await fleet.runner('rollouts.release', id, 'a')).code).toBe(0);
    expect((await fleet.runner('rollouts.watch', id)).stdout).toContain('[Not rebooted]');
  });

  test('a rollout stops if a host never comes back', async () => {
    const args = ['-b', '1', '--batch-lost-wait', '1', '*', 'system.reboot'];
    const { done } = start(fleet.master.command('brine', ...args));
    await isAsked('a');
    await fleet.minion('a').stop('SIGKILL');
    const { code, stdout, stderr } = await done;
    expect(stdout).toContain('[Not rebooted]');
    expect(stderr).toContain('Batch run stopped');
    expect([code, existsSync(join(fleet.root, 'b.asked'))]).toEqual([1, false]);
    await boot('a');
  });

  test('a turn ends with a new boot, not with a restart of the minion or the master', async () => {
    const id = await rollOut('--failhard', '*', 'system.reboot');
    await isAsked('a');
    await fleet.master.stop('SIGKILL');
    // The return was stored before the host was told to go down.
    expect((await fleet.runner('jobs.lookup_jid', id)).json()).toEqual({ a: '' });
    await fleet.minion('a').stop();
    await fleet.master.start();
    await fleet.minion('a').start();
    expect(await fleet.ask('*', 'test.ping')).toEqual({ a: true, b: true });
    expect((await status(id)).Minions).toEqual({ a: 'rebooting', b: 'waiting' });

    await boot('a');
    await isAsked('b');
    expect((await status(id)).State).toBe('running');
    await boot('b');
    expect((await fleet.runner('rollouts.watch', id)).code).toBe(0);
    expect(IDS.map(asked)).toEqual([['-r now'], ['-r now']]);
  });
});
