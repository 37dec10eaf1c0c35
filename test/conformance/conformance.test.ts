import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkout, program, run } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

const folder = join(checkout, 'test/conformance');
const cli = program('brine-call').map((word) => `'${word}'`);

/** What a case needs, by what it mentions. */
const NEEDS: [RegExp, string][] = [
  [/\btuntap\b|mount -t overlay|chown/, 'root'],
  [/\.py --$|^#!py/m, 'python3'],
  [/\bgit[ .]/, 'git'],
  [/archive\.\w*zip|^zip |\.zip\b/m, 'zip'],
  [/\blsattr\b/, 'lsattr'],
  [/\bopenssl\b/, 'openssl'],
  [/\bcrontab\b/, 'crontab'],
  [/\bnetwork\.ping\b/, 'ping'],
];

describe.each(readdirSync(join(folder, 'cases')))('%s', (group) => {
  test.concurrent.for(readdirSync(join(folder, 'cases', group)))('%s', async (name, context) => {
    need(context, 'namespaces', 'ip');
    // States manage accounts, owners and the files of /etc, in an overlay.
    if (group === 'states' || group === 'reports') need(context, 'root');
    const text = readFileSync(join(folder, 'cases', group, name), 'utf8');
    need(context, ...NEEDS.filter(([sign]) => sign.test(text)).map(([, what]) => what));
    const runner = [process.execPath, join(folder, 'run.mjs'), '--cli', cli.join(' ')];
    const { stdout, stderr } = await run([...runner, join(folder, 'cases', group, name)]);
    expect(stdout + stderr).toBe('1 passed, 0 failed\n');
  });
});
