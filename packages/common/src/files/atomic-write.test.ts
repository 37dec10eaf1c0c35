import { spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeAtomic } from './atomic-write.ts';
import { temporaryIn } from './temporary.ts';

function scratch() {
  const folder = fs.mkdtempSync(join(tmpdir(), 'brine-write-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

test('new content is private until it is whole', async () => {
  const path = join(scratch(), 'key');
  fs.writeFileSync(path, 'old');
  fs.chmodSync(path, 0o666);
  let seen;
  await writeAtomic(path, (file) => void (seen = fs.fstatSync(file).mode & 0o777), { mode: 0o640 });
  expect([seen, fs.statSync(path).mode & 0o777]).toEqual([0o600, 0o640]);
});

test('a write removes what ended processes left, and nothing of a living one', async () => {
  const folder = scratch();
  const living = spawn('sleep', ['60']);
  onTestFinished(() => void living.kill());
  const of = (pid?: number) => temporaryIn(folder).replace(`-${process.pid}-`, `-${pid}-`);
  const { pid: ended } = spawnSync('true');
  const [file, staged, busy] = [of(ended), of(ended), of(living.pid)];
  const elsewhere = of(ended).replace(/\.brine-\w+/, '.brine-00000000');
  for (const path of [file, busy, elsewhere, join(folder, '.brine-notes')]) {
    fs.writeFileSync(path, '');
  }
  fs.mkdirSync(join(staged, 'unpacked'), { recursive: true, mode: 0o700 });
  await writeAtomic(join(folder, 'file'), 'new');
  const kept = ['.brine-notes', 'file'];
  expect(fs.readdirSync(folder).sort()).toEqual(
    [basename(busy), basename(elsewhere), ...kept].sort(),
  );

  vi.setSystemTime(Date.now() + 2 * 86_400_000);
  onTestFinished(() => void vi.useRealTimers());
  await writeAtomic(join(folder, 'file'), 'newer');
  expect(fs.readdirSync(folder).sort()).toEqual([basename(busy), ...kept].sort());
});

test('a pipe is written to, and not replaced', async () => {
  const path = join(scratch(), 'pipe');
  spawnSync('mkfifo', [path]);
  const reader = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  onTestFinished(() => fs.closeSync(reader));
  await writeAtomic(path, 'through');
  expect([fs.readFileSync(reader, 'utf8'), fs.statSync(path).isFIFO()]).toEqual(['through', true]);
});

test("a file of the kernel's is written in place", async () => {
  const [path, name] = ['/proc/self/comm', fs.readFileSync('/proc/self/comm', 'utf8').trim()];
  onTestFinished(() => fs.writeFileSync(path, name));
  await writeAtomic(path, 'renamed');
  expect(fs.readFileSync(path, 'utf8')).toBe('renamed\n');
});

test('a crowded folder is swept only once a minute', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const folder = scratch();
  for (let n = 0; n <= 200; n += 1) fs.writeFileSync(join(folder, `${n}`), '');
  const left = temporaryIn(folder).replace(`-${process.pid}-`, `-${spawnSync('true').pid}-`);
  fs.writeFileSync(left, '');
  await writeAtomic(join(folder, 'file'), 'new');
  expect(fs.existsSync(left)).toBe(true);
  vi.advanceTimersByTime(60_000);
  await writeAtomic(join(folder, 'file'), 'new');
  expect(fs.existsSync(left)).toBe(false);
});
