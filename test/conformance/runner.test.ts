import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkout, program, run } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

const TREE = `-- salt/good.sls --
a: test.nop
-- salt/bad.sls --
a: test.fail_without_changes
b: {test.fail_without_changes: [comment: out of cheese]}
`;
const state = (comment: string) =>
  `-- state state.apply good --\n[["test_|-a_|-a_|-nop",true,{}${comment}]]\n`;

const STEPS = {
  'cases/right-comment': state(',"brine: Succ@ANY@!"'),
  'cases/right-failures': '-- fails state.apply bad --\nFailure!\nout of cheese\n',
  'cases/wrong-comment': state(',"Success"'),
  'cases/wrong-no-comment': state(''),
  'cases/wrong-no-reason': '-- fails state.apply absent --\nabsent\n',
  'cases/wrong-reason': '-- fails state.apply absent --\nbrine: is not a list\n',
  'cases/wrong-second-failure': '-- fails state.apply bad --\nFailure!\n',
  'elsewhere/right-without-either': `${state('')}-- fails state.apply absent --\n`,
};

test('a case fails on another comment, and on a failure that it does not name', async (t) => {
  need(t, 'namespaces', 'ip');
  const root = mkdtempSync(join(tmpdir(), 'brine-runner-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  copyFileSync(join(checkout, 'test/conformance/run.mjs'), join(root, 'run.mjs'));
  for (const folder of ['cases', 'elsewhere']) mkdirSync(join(root, folder));
  for (const [name, steps] of Object.entries(STEPS))
    writeFileSync(join(root, `${name}.case`), TREE + steps);
  const cli = program('brine-call').map((word) => `'${word}'`);
  const argv = [process.execPath, 'run.mjs', '--quiet', '--cli', cli.join(' '), '.'];
  const { stdout } = await run(argv, { cwd: root });
  const wrong = Object.keys(STEPS).filter((name) => name.includes('wrong'));
  expect(stdout.trim().split('\n').sort()).toEqual([
    '3 passed, 5 failed',
    ...wrong.map((name) => `FAIL ${name}.case`).sort(),
  ]);
});
