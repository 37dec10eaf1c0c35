import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { totalmem, userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, type TestContext } from 'vitest';
import { Fleet, start, until, type Host } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

let fleet: Fleet;
let minion: Host;
beforeAll(async () => {
  fleet = await Fleet.create();
  minion = fleet.addMinion('solo', { config: { file_client: 'local' } });
});
afterAll(() => fleet.stop());

const value = async (...args: string[]) => (await minion.call(...args)).json().local;

/** A process whose name no other has. The name is longer than the kernel keeps, and has a bracket. */
async function sleeper(t: TestContext) {
  const name = `${randomUUID()})z`;
  symlinkSync('/bin/sh', join(fleet.root, name));
  const { child, seen } = start([join(fleet.root, name), '-c', 'echo up; kill -STOP $$', 'a b'], {
    env: { TOKEN: 'a=b' },
  });
  t.onTestFinished(() => void child.kill('SIGKILL'));
  await until('it has started', () => seen.stdout);
  return { name, child, pid: child.pid! };
}

test('ps.pgrep finds a process by name, command line and user, and never itself', async (t) => {
  const { name, pid } = await sleeper(t);
  const found = await Promise.all([
    value('ps.pgrep', name, `user=${userInfo().username}`),
    value('ps.pgrep', `${name} -c`, 'full=True'),
    value('ps.pgrep', `^${name.slice(0, 36)}.z$`, 'pattern_is_regex=True'),
    value('ps.pgrep', `${name} -c`),
    value('ps.pgrep', name, 'user=no-such-user'),
  ]);
  expect(found.map((pids) => pids?.includes(pid) ?? null)).toEqual([true, true, true, null, null]);
  expect(await value('ps.pgrep', randomUUID(), 'full=True')).toBeNull();
});

test('ps.proc_info and ps.psaux describe a process, with its environment only on request', async (t) => {
  need(t, 'ps');
  const { name, pid } = await sleeper(t);
  const info = await value('ps.proc_info', `${pid}`);
  expect(info).toMatchObject({ pid, ppid: process.pid, name, status: 'stopped', num_threads: 1 });
  expect(info.cmdline.at(-1)).toBe('a b');
  expect(info.memory_info.rss).toBeGreaterThan(0);
  expect(info).not.toHaveProperty('environ');
  expect((await value('ps.proc_info', `${pid}`, 'attrs=[environ]')).environ.TOKEN).toBe('a=b');
  const [, lines, count] = await value('ps.psaux', name.slice(0, 36));
  expect([lines, count]).toEqual([[expect.stringContaining(` ${pid} `)], '1 occurrence(s).']);
});

test('ps.pkill and ps.kill_pid signal just what they name', async (t) => {
  const [first, second] = [await sleeper(t), await sleeper(t)];
  const ended = [once(first.child, 'exit'), once(second.child, 'exit')];
  expect(await value('ps.pkill', first.name, 'signal=KILL', 'full=True')).toEqual({
    killed: [first.pid],
  });
  expect(await value('ps.kill_pid', `${second.pid}`, '9')).toBe(true);
  expect((await Promise.all(ended)).map(([, signal]) => signal)).toEqual(['SIGKILL', 'SIGKILL']);
  // Signal 0 does nothing, so these are harmless even if their checks break.
  const [gone, group, empty] = await Promise.all([
    minion.call('ps.kill_pid', `${2 ** 30}`, '0'),
    minion.call('ps.kill_pid', '0', '0'),
    minion.call('ps.pkill', '', 'signal=0'),
  ]);
  expect([gone.json().local, gone.code]).toEqual([false, 1]);
  expect(group.stderr).toContain('expected a pid above 0');
  expect(empty.stderr).toContain('an empty pattern matches every process');
});

test('ps.top and the figures of the host have their shapes and units', async () => {
  const [top, memory, disk] = await Promise.all([
    value('ps.top', '2', '0.05'),
    value('ps.virtual_memory'),
    value('ps.disk_usage', '/'),
  ]);
  const keys = ['cmd', 'user', 'status', 'pid', 'create_time', 'cpu', 'mem'];
  expect(top.map(Object.keys)).toEqual([keys, keys]);
  expect(memory.total).toBe(totalmem());
  expect(memory.percent).toBeCloseTo(100 * (1 - memory.available / memory.total), 0);
  expect(disk.used + disk.free).toBeLessThanOrEqual(disk.total);
});
