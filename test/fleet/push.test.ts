import { randomBytes, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { Peer } from '../support/peer.ts';

let fleet: Fleet;
beforeAll(async () => {
  const config = { file_recv: true, file_recv_max_size: 1, file_recv_quota: 2 };
  fleet = await Fleet.start({ web: {} }, {}, { config });
});
afterAll(() => fleet.stop());

const local = (name: string) => join(fleet.root, name);
const folderOf = (id: string) => join(fleet.master.root, 'var/cache/brine/master/minions', id);
const copy = (path: string) => join(folderOf('web'), 'files', path);
const ask = async (...args: string[]) => (await fleet.ask('web', ...args)).web;

test('cp.push sends a file of several pieces, an empty one and one of /proc', async () => {
  const content = randomBytes(600_000);
  fs.writeFileSync(local('dump'), content);
  expect(await ask('cp.push', local('dump'), 'remove_source=True')).toBe(true);
  expect(fs.readFileSync(copy(local('dump'))).equals(content)).toBe(true);
  expect(fs.statSync(copy(local('dump'))).mode & 0o777).toBe(0o600);
  expect(fs.existsSync(local('dump'))).toBe(false);

  fleet.write({ empty: '' });
  await ask('cp.push', local('empty'), `upload_path=${local('dump')}`);
  expect(fs.readFileSync(copy(local('dump')), 'utf8')).toBe('');
  await ask('cp.push', '/proc/version');
  expect(fs.readFileSync(copy('proc/version'), 'utf8')).toMatch(/^Linux version/);
  expect(await ask('cp.push', local('dump'))).toBe(false);
});

test('cp.push_dir sends the files that match, and follows no link to a folder', async () => {
  fleet.write({ 'conf/a.conf': 'a', 'conf/sub/b.conf': 'b', 'conf/c.txt': 'c' });
  fs.symlinkSync('..', local('conf/up.conf'));
  expect(await ask('cp.push_dir', local('conf'), 'glob=*.conf', 'upload_path=/saved')).toBe(true);
  const names = fs.readdirSync(copy('saved'), { recursive: true, encoding: 'utf8' });
  expect(names.sort()).toEqual(['a.conf', 'sub', 'sub/b.conf']);
  expect(await ask('cp.push', local('conf/c.txt'), 'upload_path=saved')).toContain('a folder');
});

test('a file, and all the files of a minion, are bounded until the operator makes room', async () => {
  fleet.write({ huge: 'x'.repeat(2 ** 20 + 1), big: 'x'.repeat(900_000) });
  expect(await ask('cp.push', local('huge'), 'remove_source=True')).toContain('max_size of 1 MB');
  expect([local('huge'), copy(local('huge'))].map(fs.existsSync)).toEqual([true, false]);
  const push = (name: string) => ask('cp.push', local('big'), `upload_path=${name}`);
  expect([await push('one'), await push('two')]).toEqual([true, true]);
  expect(await push('three')).toContain('file_recv_quota of 2 MB');
  fs.rmSync(copy('one'));
  expect(await push('three')).toBe(true);
});

test('the master checks paths, sizes and offsets itself', async (t) => {
  const peer = await (await Peer.connect(fleet, 'other')).logIn('other');
  t.onTestFinished(() => peer.stop());
  const piece = { path: 'f', size: 0, offset: 0, data: Buffer.from('x'), last: true };
  const send = (more: object) => peer.ask('pushFile', { token: randomUUID(), ...piece, ...more });
  for (const path of ['../../web/files/x', 'a/../../x', '/x', '', 'a\0b'])
    expect(JSON.stringify(await send({ path })), path).toContain('its path must have');
  // An upload that it does not know, as after a restart, must begin again.
  expect(await send({ offset: 5 })).toEqual({ answer: 0 });

  const [token, data] = [randomUUID(), Buffer.alloc(240_000)];
  const sendNth = (n: number) => send({ token, data, offset: n * data.length, last: false });
  for (const n of [0, 1, 1, 2, 3]) expect(await sendNth(n)).toEqual({ answer: (n + 1) * 240_000 });
  expect(JSON.stringify(await sendNth(4))).toContain('file_recv_max_size');
  expect(fs.readdirSync(folderOf('other'), { recursive: true })).toEqual(['incoming']);
});

test('status.ping_master tells whether a master answers, and without file_recv it takes nothing', async () => {
  const web = fleet.minion('web');
  const ping = async () => (await web.call('--local', 'status.ping_master', '127.0.0.1')).json();
  expect(await ping()).toEqual({ local: true });
  await fleet.master.stop();
  expect(await ping()).toEqual({ local: false });
  fleet.master.configure({ file_recv: undefined });
  await fleet.master.start();
  const { code, stderr } = await web.call('cp.push', '/proc/version');
  expect([code, stderr]).toEqual([1, expect.stringContaining("set 'file_recv: True'")]);
});
