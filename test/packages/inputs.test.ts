// What the packages are made from, and what `npm run package` refuses.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadMasterConfig } from '../../packages/common/src/config/master.ts';
import { loadMinionConfig } from '../../packages/common/src/config/minion.ts';
import { sampleConfig } from '../../scripts/package/sample-config.ts';
import { checkout, run } from '../support/fleet.ts';

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'brine-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test.each([
  ['master', loadMasterConfig],
  ['minion', loadMinionConfig],
] as const)("the %s's sample sets nothing, and each line of it may be turned on", (role, load) => {
  const folder = scratch();
  const loadText = (text: string) => {
    writeFileSync(join(folder, role), text);
    return load(folder);
  };
  const sample = sampleConfig(role);
  const turnOn = (entries: string[]) =>
    entries.map((entry) => entry.replace(/^(?:# \S.*\n)+/, '').replace(/^#(?!#)/gm, '')).join('\n');
  const entries = sample.split('\n\n').slice(1);
  const defaults = entries.filter((entry) => !/For\s(# )?example:/.test(entry));
  const { config } = loadText('');

  expect(loadText(sample).config).toEqual(config);
  expect(defaults.length).toBeGreaterThan(50);
  expect(loadText(turnOn(defaults)).config).toEqual(config);
  const all = loadText(turnOn(entries));
  expect(all.warnings).toEqual([]);
  expect([...all.raw.data.keys()]).toEqual(
    expect.arrayContaining(Object.keys(config).filter((key) => !/^(conf|data_dir)/.test(key))),
  );
});

const described = (version: string, libraries: string[]) =>
  `#!/bin/sh\necho '${JSON.stringify(['/bin/sh', version, 'x64', '2.36', libraries])}'`;

test.each([
  [
    described('v24.1.0', ['/lib/libc.so.6', '/lib/libnode.so.137']),
    /lack: libnode\.so\.137\. Give/,
  ],
  ['#!/bin/sh\necho hello', /is not Node$/m],
  [undefined, /there is no program/],
])('a Node that would not run on a server is refused: %#', async (program, message) => {
  const folder = scratch();
  if (program) writeFileSync(join(folder, 'node'), program, { mode: 0o755 });
  const flags = ['--only=tar', `--out=${folder}/out`, `--node=${folder}/node`];
  const ran = await run([process.execPath, `${checkout}/scripts/package/index.mjs`, ...flags]);
  expect(ran).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  expect(ran.stderr.trim().split('\n')).toHaveLength(1);
  expect(readdirSync(folder)).not.toContain('out');
});
