import { expect, test } from 'vitest';
import { Fleet, until } from '../support/fleet.ts';
import { heldCommand, publish, returnsOf, stoppedAfter, untilStored } from '../support/jobs.ts';

test('jobs past process_count_max queue, can be seen and killed, and outlast a restart', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({ web: { config: { process_count_max: 1 } } }));
  const jobs = [];
  for (const name of ['first', 'killed', 'last']) {
    const job = heldCommand(fleet, name);
    jobs.push({ ...job, jid: await publish(fleet, 'web', 'cmd.run', job.text) });
    await untilStored(fleet, jobs.at(-1).jid, 'running');
  }
  const [first, killed, last] = jobs;
  await first.started();
  expect(await fleet.ask('web', 'test.ping')).toEqual({ web: true });
  const queued = async () =>
    (await fleet.ask('web', 'saltutil.running')).web.map((job) => job.queued);
  expect(await queued()).toEqual([undefined, true, true]);
  expect((await fleet.ask('web', 'saltutil.find_job', killed.jid)).web.pid).toBeNull();
  expect((await fleet.ask('web', 'saltutil.kill_job', killed.jid)).web).toContain('is cancelled');
  await untilStored(fleet, killed.jid, 'interrupted');
  expect((await returnsOf(fleet, killed.jid)).web).toContain('before it began');

  await fleet.minion('web').stop('SIGKILL');
  await fleet.minion('web').start();
  expect(await queued()).toEqual([undefined, true]);
  first.release();
  await until('the last job has its turn', last.runs);
  last.release();
  await untilStored(fleet, last.jid, 'returned');
  expect(jobs.map((job) => job.runs())).toEqual([1, 0, 1]);
});
