import { expect, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { run, start } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { POSTGRES_NEEDS } from '../support/postgres.ts';
import { tracedJob } from '../support/rollouts.ts';

test('a rollout outlives its master and a restart of the database', async (t) => {
  need(t, ...POSTGRES_NEEDS);
  const homes = { a: 0, b: 1, c: 0 } as const;
  const cluster = await stoppedAfter(t, Cluster.start(homes));
  const [first, second] = cluster.masters;
  const job = tracedJob(cluster.fleet, { held: ['a', 'b'], codes: { c: 4 } });
  const started = await cluster.on(0, 'brine', '--async', '-b1', '--failhard', '*', ...job.words);
  const watch = ['rollouts.watch', started.json().jid];
  const watching = start(second.command('brine-run', ...watch));

  await job.started('a');
  await first.stop('SIGKILL');
  job.release('a');
  await job.started('b');
  await cluster.postgres.halt();
  job.release('b');
  await cluster.postgres.resume();
  const { stdout, code } = await watching.done;
  expect(job.log()).toEqual(['+a', '-a', '+b', '-b', '+c', '-c']);
  expect(stdout).toMatch(/ran a.*ran b.*ran c/s);
  expect(code).toBe(4);

  await first.start();
  expect(await run(first.command('brine-run', ...watch))).toMatchObject({ stdout, code });
});
