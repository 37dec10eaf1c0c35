import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { instrument } from '../../scripts/coverage/instrument.mjs';
import { toFunction } from '../../scripts/pack.mjs';
import { PATCHED_LIBRARIES } from '../../scripts/patches.mjs';
import { withSharedShapes } from '../../scripts/spreads.mjs';
import { checkout, program, run } from '../support/fleet.ts';

test('only object literals that start with a spread are rewritten, and they keep their meaning', () => {
  const source = `
    const a = JSON.parse('{"__proto__": 1, "x": 2}');
    const { ...rest } = { ...a, inner: { ...a, x: 3 } };
    JSON.stringify([rest, { ...a }, { y: 1, ...a }, [...'ab', 1], '{ ...a, b }']);`;
  const rewritten = withSharedShapes(source, 'v20.19.0');
  expect(withSharedShapes(source, 'v24.0.0')).toBe(source);
  expect(rewritten.split('...null, ')).toHaveLength(3);
  expect(runInNewContext(rewritten)).toBe(runInNewContext(source));
});

test.each([
  'import a, { b } from "./a.js";',
  'import { a } from "./other.js";',
  'import { a } from "left-pad";',
  'export * from "./a.js";',
  'const later = () => import(name);',
  'const later = () => import("./a.js", { with: {} });',
  'const here = import.meta.url;',
])('the build fails if its rewriting cannot deal with: %s', (text) => {
  const numbers = new Map([['./a.js', 0]]);
  expect(() => toFunction(`${text}\n`, numbers)).toThrow(
    /^(the rewriting of a chunk|a chunk imports)/,
  );
  expect(toFunction('import { a } from "./a.js";\n', numbers)).toContain('$chunk(0)');
});

test.each(PATCHED_LIBRARIES)('the patch of $name refuses any other source', ({ name, edit }) => {
  expect(() => edit('function read() {}')).toThrow(`patches/${name}.patch no longer fits`);
});

test.each([
  ['caught', 'throw error'],
  ['uncaught', 'setImmediate(() => { throw error })'],
])('the stack trace of a fault that is %s names lines of the source', async (_, raise) => {
  const fault = `process.stdout.write = () => { const error = new TypeError("planted"); ${raise} }`;
  const [node, script] = program('brine-call');
  const etc = mkdtempSync(join(tmpdir(), 'brine-'));
  onTestFinished(() => rmSync(etc, { recursive: true }));
  writeFileSync(join(etc, 'minion'), `id: web1\nroot_dir: ${etc}\n`);
  const args = ['-c', etc, '--local', 'test.ping'];
  const { stderr } = await run([node!, `--import=data:text/javascript,${fault}`, script!, ...args]);
  expect(stderr).toContain('TypeError: planted');
  expect(stderr).not.toContain('brine.pack');
  const [, file, line] = /(packages\/\S+\.ts):(\d+):\d+/.exec(stderr)!;
  const lines = readFileSync(join(checkout, file!), 'utf8').split('\n');
  expect(lines[Number(line) - 1]).toContain('.write(');
});

test('probes for coverage keep the meaning of the code, and tell what did not run', () => {
  const source = `const wrap = (a) => () => ({ a });
    function sum(list) {
      let total = 0;
      for (const item of list) if (item > 0) total += item;
        else if (item < -5) return 'unused';
      switch (total) { case 3: return wrap(total)();
        default: return list.map((item) => item); }
    }
    JSON.stringify(sum([1, -1, 2]));`;
  const [probes, ran] = [[], new Set()];
  const $ran = (number) => ran.add(number);
  expect(runInNewContext(instrument('a.ts', source, probes), { $ran })).toBe('{"a":3}');
  const missed = probes.filter((_, number) => !ran.has(number));
  expect(missed.map(({ kind, line }) => [kind, line].join(' '))).toEqual([
    'statement 5',
    'statement 7',
    'function 7',
  ]);
});

test('the pack stays under 20 MB', () => {
  expect(statSync(join(checkout, 'dist/lib/brine.pack')).size).toBeLessThan(19_600_000);
});
