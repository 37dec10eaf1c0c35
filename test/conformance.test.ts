import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkout, program, run } from './support/fleet.ts';
import { need } from './support/needs.ts';

const folder = join(checkout, 'test/conformance');
const cli = program('brine-call').map((word) => `'${word}'`);

describe.each(readdirSync(join(folder, 'cases')))('%s', (group) => {
  test.concurrent.for(readdirSync(join(folder, 'cases', group)))('%s', async (name, context) => {
    need(context, 'namespaces', 'ip');
    // These manage accounts, owners and the files of /etc, in an overlay.
    if (group === 'states') need(context, 'root');
    const runner = [process.execPath, join(folder, 'run.mjs'), '--cli', cli.join(' ')];
    const { stdout, stderr } = await run([...runner, join(folder, 'cases', group, name)]);
    expect(stdout + stderr).toBe('1 passed, 0 failed\n');
  });
});
