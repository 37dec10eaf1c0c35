import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkout, program, run, start, until } from '../support/fleet.ts';

test('the demo shows its jobs, stays up on request, and leaves nothing behind', async ({
  onTestFinished,
}) => {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'brine-'));
  const demo = start([process.execPath, join(checkout, 'scripts/demo.mjs'), '--keep'], {
    env: { TMPDIR },
  });
  onTestFinished(() => {
    demo.child.kill();
    rmSync(TMPDIR, { recursive: true, force: true });
  });
  await until(
    'the fleet is up',
    () => demo.seen.stdout.includes('Ctrl-C') || demo.child.exitCode !== null,
    110_000,
  );
  const { stdout, stderr } = demo.seen;
  expect(stderr).toBe('');
  expect(stdout).toContain("$ brine '*' test.ping");
  expect(stdout).toMatch(/name:\s+web2\s+port:\s+8082\s+workers:\s+4/);
  expect(stdout.match(/^Succeeded.*/gm)).toEqual([
    expect.stringContaining('(unchanged=3'),
    'Succeeded: 3 (changed=3)',
    'Succeeded: 3',
  ]);

  const exports = /export PATH.*/.exec(stdout)![0];
  expect((await run(['sh', '-c', `${exports}; brine db1 test.ping --out=txt`])).stdout).toBe(
    'db1: True\n',
  );
  demo.child.kill('SIGINT');
  expect((await demo.done).code).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test.concurrent.for([
  'brine',
  'brine-call',
  'brine-cp',
  'brine-key',
  'brine-master',
  'brine-minion',
  'brine-run',
])('%s has --help and --version', async (name) => {
  const [help, version] = await Promise.all(
    ['--help', '--version'].map((flag) => run([...program(name), flag])),
  );
  expect(help).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(`^Usage: ${name} [^]*--config-dir`),
  });
  expect(version).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(`^${name} \\d+\\.\\d+\\.\\d+\n$`),
  });
});
