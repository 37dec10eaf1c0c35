// Whole runs of generated trees, through brine-call. Cost should grow in step with the states.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { childrenCpuMs } from './timing.ts';

const CALL = join(__dirname, '..', 'brine-call.cjs');
const MAX_RATIO = 15;

const repeat = (count: number, line: (i: number) => string): string =>
  Array.from({ length: count }, (_, i) => `${line(i)}\n`).join('');

const state = (id: string, args = ''): string => `${id}: {test.succeed_with_changes: [${args}]}`;

const KINDS = ['require', 'watch', 'onchanges', 'require_in', 'listen', 'prereq'];

const SHAPES: Record<string, (count: number) => string> = {
  // Each state needs the one after it, so the first pulls in the whole chain.
  chain: (n) => repeat(n, (i) => state(`s${i}`, i + 1 < n ? `{require: [test: s${i + 1}]}` : '')),
  pairs: (n) =>
    repeat(n, (i) => state(`s${i}`, i % 2 ? `{${KINDS[(i >> 1) % 6]}: [test: s${i - 1}]}` : '')),
  hub: (n) => repeat(n, (i) => state(`s${i}`, i > 0 ? '{watch_in: [test: s0]}' : '')),
  // Each state of one half needs every state of the other.
  dense: (n) =>
    repeat(n, (i) => (i % 2 ? state(`a${i}`) : state(`b${i}`, '{require: [test: a*]}'))),
};

function time(folder: string, sls: string, count: number): number {
  writeFileSync(join(folder, 'tree.sls'), sls);
  const argv = [CALL, '-c', folder, '--file-root', folder, '--out=json', 'state.apply', 'tree'];
  const start = childrenCpuMs();
  const ran = spawnSync(process.execPath, argv, { encoding: 'utf8', maxBuffer: 1 << 30 });
  const elapsed = childrenCpuMs() - start;
  if (ran.status !== 0 || ran.stdout.split('"__run_num__"').length <= count) {
    throw new Error(`the run failed: ${ran.stdout.slice(0, 500)}${ran.stderr}`);
  }
  return elapsed;
}

const folder = mkdtempSync(join(tmpdir(), 'brine-bench-'));
try {
  writeFileSync(join(folder, 'minion'), `id: web1\nroot_dir: ${folder}\n`);
  const best = (sls: string, count: number): number =>
    Math.min(time(folder, sls, count), time(folder, sls, count));
  const startUp = best(state('one'), 1);
  console.log(`1 state: ${startUp.toFixed(0)} ms, which the figures below leave out`);
  for (const [name, shape] of Object.entries(SHAPES)) {
    const [small = 0, large = 0] = [1000, 10_000].map((n) => best(shape(n), n) - startUp);
    const ratio = large / small;
    console.log(
      `${name}: 1,000 in ${small.toFixed(0)} ms, 10,000 in ${large.toFixed(0)} ms (${ratio.toFixed(1)}x)`,
    );
    if (ratio > MAX_RATIO) process.exitCode = 1;
  }
  const long = time(folder, SHAPES.chain?.(50_000) ?? '', 50_000) - startUp;
  console.log(`chain: 50,000 in ${long.toFixed(0)} ms`);
} finally {
  rmSync(folder, { recursive: true });
}
