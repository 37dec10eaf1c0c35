import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { fileRoots, pillarRoots } from './roots.ts';

const top = mkdtempSync(join(tmpdir(), 'brine-'));
afterAll(() => rmSync(top, { recursive: true }));
for (const folder of ['branches/topic', 'formulas/b', 'formulas/a', 'private']) {
  mkdirSync(join(top, folder), { recursive: true });
  writeFileSync(join(top, folder, 'file'), folder);
}
symlinkSync('.', join(top, 'formulas/a/loop'));
symlinkSync('../../private', join(top, 'formulas/a/out'));

const folders = new Map([
  ['base', [`${top}/formulas/*`]],
  ['__env__', [`${top}/branches/__env__`]],
]);
const roots = fileRoots({ file_roots: folders, file_ignore_glob: [], file_ignore_regex: [] });

test('a glob stands for its folders, in order', async () => {
  expect((await roots.find('base', './x/../file'))?.path).toBe(`${top}/formulas/a/file`);
});

test("an environment's name cannot lead out of the roots", async () => {
  expect(await roots.find('topic', 'file')).toBeDefined();
  for (const name of ['../private', 'topic/../../private', '*', '']) {
    expect(await roots.find(name, 'file')).toBeUndefined();
  }
});

test('a listing ends at loops, and links leave the roots only where allowed', async () => {
  expect((await roots.list('base')).files).toEqual(['file']);
  await expect(roots.find('base', 'out/file')).rejects.toThrow('leads out of file_roots');
  expect((await pillarRoots({ pillar_roots: folders }).list('base')).files).toEqual([
    'file',
    'out/file',
  ]);
});
