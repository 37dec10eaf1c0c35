import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkout, Fleet, run, start, until } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

// What `npm test` leaves in the environment would point the inner npm at the checkout.
const env = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(config_(local_|global_)?prefix|package|lifecycle|command)/.test(name))
    .map((name) => [name, undefined]),
);

async function npm(cwd: string, ...args: string[]) {
  const { code, stdout, stderr } = await run(['npm', '--prefer-offline', '--no-audit', ...args], {
    cwd,
    env,
  });
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

const sources = {
  'npm pack': async (folder: string) =>
    join(folder, (await npm(folder, 'pack', checkout)).split('\n').at(-1)!),
  'a git URL': async () => `git+file://${checkout}`,
};

test.for(Object.entries(sources))(
  'installed from %s, the programs run a job',
  { timeout: 400_000 },
  async ([name, source], context) => {
    if (name === 'a git URL') need(context, 'git');
    const prefix = mkdtempSync(join(tmpdir(), 'brine-'));
    const fleet = await Fleet.create();
    const daemons: ReturnType<typeof start>[] = [];
    context.onTestFinished(async () => {
      for (const { child } of daemons) child.kill();
      await Promise.all(daemons.map(({ done }) => done));
      await fleet.stop();
      rmSync(prefix, { recursive: true });
    });
    await npm(
      prefix,
      'install',
      '--global',
      '--install-links',
      '--prefix',
      prefix,
      await source(prefix),
    );

    fleet.write({ 'pillar/top.sls': "base: {'*': [me]}", 'pillar/me.sls': 'me: {{ grains.id }}' });
    const installed = (program: string, etc: string, ...args: string[]) =>
      start([join(prefix, 'bin', program), '-c', etc, ...args], { cwd: prefix });
    daemons.push(
      installed('brine-master', fleet.master.etc),
      installed('brine-minion', fleet.addMinion('web1').etc),
    );
    await until('the minion is connected', () => daemons[1]!.seen.stderr.includes('connected to'));
    const job = installed(
      'brine',
      fleet.master.etc,
      '--out=json',
      '*',
      'pillar.get,cmd.run',
      'me,echo hi',
    );
    expect((await job.done).json()).toEqual({ web1: { 'pillar.get': 'web1', 'cmd.run': 'hi' } });
  },
);
