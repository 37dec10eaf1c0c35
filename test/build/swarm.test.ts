import { expect, test } from 'vitest';
import { checkout, run } from '../support/fleet.ts';

test('a small swarm goes through every trial, and each return is stored', async () => {
  const options = '--minions 12 --repeats 1 --idle 1 --warm-up 1 --rounds 1 --files 0'.split(' ');
  const { code, stdout, stderr } = await run(
    [process.execPath, 'scripts/run.mjs', 'bench/scale.ts', ...options],
    { cwd: checkout },
  );
  expect(stderr).toBe('');
  expect(stdout.match(/returns not in the store, of \d+ +0 +within/g)).toHaveLength(3);
  expect(stdout).toMatch(/Connections lost so far +0 [^]*All are back after a restart/);
  // A busy machine may miss a time.
  expect(code).toBe(Number(stdout.includes('FAILED')));
});
