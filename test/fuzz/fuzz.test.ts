import { expect, test } from 'vitest';
import { checkout, run } from '../support/fleet.ts';

test('seeded input to each parser gives a result or a clear error, in bounded time and memory', async () => {
  const { stdout, stderr, code } = await run(
    ['prlimit', '--cpu=90', process.execPath, 'scripts/run.mjs', 'test/fuzz/run.ts', '1000', '1'],
    { cwd: checkout, env: { NODE_OPTIONS: '--max-old-space-size=512' } },
  );
  const found = stdout.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
  expect(found.flatMap(({ faults }) => faults)).toEqual([]);
  expect(code, stderr).toBe(0);
  // Input that was all refused at the door would show nothing.
  expect(found.filter(({ read }) => read > 50)).toHaveLength(7);
}, 300_000);
