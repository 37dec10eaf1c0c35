// The npm build, under a Node other than the one that built it.
import { chownSync, cpSync, existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import {
  lchownSync,
  mkdirSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'acorn';
import { expect, onTestFinished, test } from 'vitest';
import { checkout, run } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

/** Prints how many of the pack's chunks V8 had to compile. */
const COUNT_COMPILES = `
  const vm = require('node:vm');
  let compiled = 0;
  vm.Script = class extends vm.Script {
    constructor(source, options) {
      super(source, options);
      if (options?.filename?.startsWith('/') && this.cachedDataRejected !== false) compiled += 1;
    }
  };
  process.on('exit', () => console.error('compiled', compiled));`;

/** A copy of the build. With `builtBy`, its pack says that this Node made it. */
function install(builtBy?: string) {
  const root = mkdtempSync(join(tmpdir(), 'brine-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of ['brine-call.cjs', 'lib/brine.pack'])
    cpSync(join(checkout, 'dist', name), join(root, name));
  const pack = join(root, 'lib/brine.pack');
  const [own, other] = [`"node":"${process.version}`, `"node":"${builtBy}`];
  if (builtBy)
    writeFileSync(
      pack,
      readFileSync(pack, 'latin1').replace(own, other.padEnd(own.length)),
      'latin1',
    );
  writeFileSync(join(root, 'minion'), `id: a\nroot_dir: ${root}\n`);
  writeFileSync(join(root, 'count.cjs'), COUNT_COMPILES);
  async function compiles(flags: string[] = [], cache = root) {
    const call = [join(root, 'brine-call.cjs'), '-c', root, '--local', 'config.get', 'id'];
    const argv = [process.execPath, '-r', join(root, 'count.cjs'), ...flags, ...call];
    const { stdout, stderr } = await run(argv, { env: { XDG_CACHE_HOME: cache } });
    expect(stdout).toBe('local:\n    a\n');
    return Number(/compiled (\d+)/.exec(stderr)![1]);
  }
  return { root, copies: join(root, 'brine'), compiles };
}

test('under the Node that built it, nothing is compiled or cached', async () => {
  const { copies, compiles } = install();
  expect([await compiles(), existsSync(copies)]).toEqual([0, false]);
});

test.each([
  ['another Node', 'v1', []],
  ['other flags', undefined, ['--no-opt']],
])('under %s, the pack is compiled once', async (_, builtBy, flags) => {
  const { copies, compiles } = install(builtBy);
  await compiles(flags);
  const made = () => readdirSync(copies).map((name) => statSync(join(copies, name)).ino);
  const first = made();
  // Only the code that finds the copy.
  expect(await compiles(flags)).toBe(1);
  expect([first.length, made()]).toEqual([1, first]);
});

test('copies of older builds are removed', async () => {
  const { copies, compiles } = install('v1');
  await compiles();
  const [old] = readdirSync(copies);
  utimesSync(join(copies, old!), 0, 0);
  await compiles(['--no-opt']);
  expect(readdirSync(copies)).toEqual([expect.not.stringContaining(old!)]);
});

test.each([0, 5, 3000, 9_000_000])(
  'a copy that is cut to %i bytes is made again',
  async (length) => {
    const { copies, compiles } = install('v1');
    await compiles();
    truncateSync(join(copies, readdirSync(copies)[0]!), length);
    expect(await compiles()).toBeGreaterThan(10);
    await compiles();
    expect(await compiles()).toBe(1);
  },
);

test('with no cache to write, it runs from source', async () => {
  const { root, compiles } = install('v1');
  expect(await compiles([], join(root, 'minion/below'))).toBeGreaterThan(10);
});

test("root runs no code from another user's cache", async (t) => {
  need(t, 'root');
  const { copies, compiles } = install('v1');
  await compiles();
  for (const path of [join(copies, readdirSync(copies)[0]!), copies]) {
    chownSync(path, 1234, 1234);
    expect(await compiles()).toBeGreaterThan(10);
    chownSync(path, 0, 0);
  }
});

test("root does not follow another user's link to a cache", async (t) => {
  need(t, 'root');
  const { root, copies, compiles } = install('v1');
  mkdirSync(join(root, 'other'));
  symlinkSync('other', copies);
  lchownSync(copies, 1234, 1234);
  await compiles();
  expect(readdirSync(copies)).toEqual([]);
});

test.each(['dist/brine.cjs', 'scripts/setup.cjs'])(
  '%s tells an old Node in one line',
  async (file) => {
    // Node 10, which RHEL 8 has, also parses `import()`.
    const source = readFileSync(join(checkout, file), 'utf8').replace(/\bimport\(/g, 'load(');
    expect(() => parse(source, { ecmaVersion: 2019, allowHashBang: true })).not.toThrow();
    const older = `Object.defineProperty(process.versions, 'node', { value: '20.18.3' })`;
    const ran = await run([
      process.execPath,
      `--import=data:text/javascript,${older}`,
      join(checkout, file),
    ]);
    expect(ran).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^Brine needs Node 20\.19 .*\n$/),
    });
  },
);
