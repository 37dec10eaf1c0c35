import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkout, program, run } from '../support/fleet.ts';

test('the benchmark measures both sides, fails on a differing answer, and leaves nothing', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'brine-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // Brine stands in for Salt, with one port of the pillar altered on its way out.
  const standIns = ['', '-call', '-master', '-minion'].map((suffix) => {
    const filter = suffix === '' ? ' | sed s/8003/8333/; exit ${PIPESTATUS[0]}' : '';
    const script = `#!/bin/bash\n${program(`brine${suffix}`).join(' ')} "$@"${filter}\n`;
    writeFileSync(join(folder, `salt${suffix}`), script, { mode: 0o755 });
    return `salt${suffix}`;
  });

  const { code, stdout, stderr } = await run(
    [process.execPath, 'scripts/run.mjs', 'bench/compare.ts', '--quick', '--salt', folder],
    { cwd: checkout, env: { TMPDIR: folder } },
  );
  expect(stderr.match(/disagree.*/g), stderr).toEqual([
    "disagree on '*' pillar.items: at web1:sites:team1-admin:port, 8003 against 8333",
  ]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/--local state.apply, .* [\d.]+ s +\| [\d.]+ s .* 30×: MISSED/);
  expect(stdout).toMatch(/Idle master +\| [\d.]+ MB +\| [\d.]+ MB/);
  expect(readdirSync(folder).sort()).toEqual(standIns);
});
