import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { readFolder } from '../../packages/common/src/files/read-folder.ts';
import { fileRoots } from '../../packages/common/src/trees/roots.ts';
import type { StateTree } from '../../packages/common/src/trees/tree.ts';
import { FileServer } from '../../packages/master/src/services/files/file-server.ts';
import type { MasterLink } from '../../packages/minion/src/link/master-link.ts';
import { RemoteTree } from '../../packages/minion/src/link/remote-tree.ts';

let top: string;
let roots;
let server: FileServer;
/** Each name that the master looked at, and whether it gave a hash for it. */
let looked: [string, boolean][];

beforeEach(() => {
  top = mkdtempSync(join(tmpdir(), 'brine-'));
  const file_roots = new Map([['base', [join(top, 'live')]]]);
  roots = fileRoots({ file_roots, file_ignore_glob: [], file_ignore_regex: [] });
  server = new FileServer(roots);
  looked = [];
  release('v1');
});
afterEach(() => rmSync(top, { recursive: true }));

function release(version: string) {
  mkdirSync(join(top, version), { recursive: true });
  symlinkSync(version, join(top, 'next'));
  renameSync(join(top, 'next'), join(top, 'live'));
}

function write(name: string, content: string | Buffer, version = 'v1') {
  mkdirSync(dirname(join(top, version, name)), { recursive: true });
  writeFileSync(join(top, version, name), content);
}

function job(file_cache_max_mb = 1024) {
  type Asked = { under: string; name: string; names: string[]; needed: number; offset: number };
  async function ask(kind: string, { under, name, names, needed, offset }: Asked) {
    if (kind === 'snapshotFiles') return server.snapshot('base', under);
    if (kind === 'readFile') return server.read('base', name, offset);
    const found = await server.find('base', names, needed);
    looked.push(...names.map((one, i): [string, boolean] => [one, Boolean(found[i])]));
    return found;
  }
  const link = { ask } as unknown as MasterLink;
  return new RemoteTree(link, { cachedir: join(top, 'cache'), file_cache_max_mb });
}

async function use(names: string[], tree = job()) {
  for (const name of names) await tree.find('base', name);
  await tree.finish();
}

const cached = () =>
  readdirSync(join(top, 'cache/content'))
    .flatMap((entry) => readdirSync(join(top, 'cache/content', entry)))
    .sort();

test('an old version leaves the cache, once no job is using it', async () => {
  write('app', 'one');
  const slow = job();
  const { path } = (await slow.find('base', 'app'))!;
  write('app', 'two');
  await use(['app']);
  expect(readFileSync(path, 'utf8')).toBe('one');
  await slow.finish();
  write('app', 'three');
  await use(['app']);
  expect(cached()).toEqual(['app']);
});

test("the cache is bounded, but for the last job's files and less those discarded", async () => {
  for (const name of 'abcde') write(name, Buffer.alloc(600_000));
  for (const name of 'abc') await use([name], job(1));
  expect(cached()).toEqual(['b', 'c']);
  const last = job(0);
  last.discard('base', 'e');
  await use(['a', 'd', 'e'], last);
  expect(cached()).toEqual(['a', 'd']);
});

test('a job asks about no names of other jobs, and has no large file hashed on a guess', async () => {
  for (const name of ['one.sls', 'two.sls', 'small']) write(name, name);
  write('image', Buffer.alloc(2 ** 21));
  await use(['one.sls', 'small', 'image']);
  looked = [];
  await use(['two.sls']);
  expect(looked).toEqual([['two.sls', true]]);
  write('image', Buffer.alloc(2 ** 21, 1));
  looked = [];
  await use(['one.sls']);
  expect(looked).toEqual([
    ['one.sls', true],
    ['small', true],
    ['image', false],
  ]);
});

const TREES: [string, () => StateTree][] = [
  ['through a master', () => job()],
  ['without one', () => roots],
];

function copy(tree: StateTree, afterEachFile: () => void) {
  return readFolder(
    'salt://d',
    () => tree.snapshot('base', 'd/'),
    async ({ files }) => {
      const contents = [];
      for (const name of files) {
        const file = await tree.find('base', name);
        contents.push(file && `${name} ${readFileSync(file.path, 'utf8')}`);
        afterEachFile();
      }
      return contents;
    },
  );
}

test.each(TREES)(
  'a folder is of one release, though that is switched as it is read %s',
  async (_, tree) => {
    for (const version of ['v1', 'v2'])
      for (const name of ['a', 'b', version]) write(`d/${name}`, version, version);
    expect(await copy(tree(), () => release('v2'))).toEqual(['d/a v2', 'd/b v2', 'd/v2 v2']);
  },
);

test.each(TREES)('a folder that never settles is refused %s', async (_, tree) => {
  let text = '';
  const edit = () => ['d/a', 'd/b'].forEach((name) => write(name, (text += '.')));
  edit();
  await expect(copy(tree(), edit)).rejects.toThrow('salt://d kept changing');
});

test('a listing covers its prefix alone, and a name that is not UTF-8 fails only those who want it', async () => {
  for (const name of ['app/a', 'apple', 'docs/index']) write(name, '');
  mkdirSync(Buffer.from(join(top, 'v1/docs/r\xe9sum\xe9s'), 'latin1'));
  expect(await server.list('base', 'app/')).toEqual({
    files: ['app/a'],
    folders: ['app'],
    links: new Map(),
  });
  for (const under of ['../', '/', 'app/../../'])
    expect((await server.list('base', under)).files).toEqual([]);
  const [, odd] = (await server.snapshot('base', 'docs/')).findings;
  expect(odd).toContain('not UTF-8');
});
