import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FileCache } from './file-cache.ts';

test("a file's last copy is the version that was used last, if it is whole", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'brine-cache-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const cache = new FileCache(folder, 2 ** 20);
  const use = (text) => {
    const sha256 = createHash('sha256').update(text).digest('hex');
    return cache.obtain('base', 'motd', { sha256, size: 3 }, async () => Buffer.from(text));
  };
  const paths = [await use('one'), await use('two'), await use('six')];
  for (const text of ['one', 'two', 'six']) {
    for (const path of paths) utimesSync(dirname(path), 1, 1);
    await use(text);
    expect(readFileSync(await cache.lastCopy('base', 'motd'), 'utf8')).toBe(text);
  }
  writeFileSync(paths[2], 'sax');
  expect(await cache.lastCopy('base', 'motd')).toBeUndefined();
});
