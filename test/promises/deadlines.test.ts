import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Fleet, until } from '../support/fleet.ts';
import { controlOf, heldCommand, publish, returnsOf, statusOf } from '../support/jobs.ts';
import { stoppedAfter, untilStored } from '../support/jobs.ts';
import { LOSSY_NEEDS, LossyFleet } from '../support/lossy-fleet.ts';
import { need } from '../support/needs.ts';

/** Words that run a program with both its clocks, the date and the time since boot, set apart. */
function skewed(days: string, bootSeconds: number) {
  const library = execFileSync('faketime', ['-f', '+0', 'printenv', 'LD_PRELOAD'])
    .toString()
    .trim();
  const date = ['env', `LD_PRELOAD=${library}`, `FAKETIME=${days}`, 'DONT_FAKE_MONOTONIC=1'];
  return ['unshare', '--time', `--boottime=${bootSeconds}`, ...date];
}

async function passes(ms: number) {
  const end = Date.now() + ms;
  await until('the deadline has passed', () => Date.now() > end);
}

test.concurrent(
  'a healed partition starts no job past its deadline, whatever the clocks say',
  async (t) => {
    need(t, ...LOSSY_NEEDS, 'faketime');
    const minions = { ahead: skewed('+400d', 10_000_000), behind: skewed('-400d', -1) };
    const network = await stoppedAfter(t, LossyFleet.start(minions));
    const { fleet } = network;
    const days = Object.values(await fleet.ask('*', 'cmd.run', 'date +%s')).map((seconds) =>
      Math.round((Number(seconds) - Date.now() / 1000) / 86_400),
    );
    expect(days).toEqual([400, -400]);

    const control = controlOf(fleet);
    const send = async (file: string, terms: object) => {
      const command = `touch ${fleet.root}/${file}.mark`;
      return (await control.publish('ahead,behind', 'cmd.run', [command], terms)).jid!;
    };
    const lose = (percent: number) =>
      Promise.all(Object.keys(minions).map((id) => network.lose(id, percent)));
    await lose(100);
    const hasty = await send('hasty', { timeoutMs: 500 });
    const patient = await send('patient', { deliverWithinMs: 100_000 });
    await passes(500);
    await lose(0);

    await untilStored(fleet, patient, 'returned');
    await untilStored(fleet, hasty, 'undelivered');
    expect(await statusOf(fleet, hasty)).toEqual({
      ahead: 'never delivered',
      behind: 'never delivered',
    });
    expect(readdirSync(fleet.root).filter((name) => name.endsWith('.mark'))).toEqual([
      'patient.mark',
    ]);
  },
);

test.concurrent(
  'a frozen minion that wakes past the deadline does not start the job',
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
    const job = heldCommand(fleet, 'job');
    fleet.minion('web').signal('SIGSTOP');
    const { jid } = await controlOf(fleet).publish('web', 'cmd.run', [job.text], {
      timeoutMs: 500,
    });
    await passes(500);
    fleet.minion('web').signal('SIGCONT');
    await untilStored(fleet, jid!, 'undelivered');
    expect(job.runs()).toBe(0);
  },
);

test.concurrent(
  'only --deliver-within reaches a minion that is offline, and only in time',
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
    const web = fleet.minion('web');
    await web.stop();
    await fleet.master.logged('web has gone');
    const jids = await Promise.all(
      ['--timeout=1000', '--deliver-within=1s', '--deliver-within=1h'].map((flag) =>
        publish(fleet, flag, 'web', 'test.echo', 'hello'),
      ),
    );
    await passes(1000);
    await web.start();
    await untilStored(fleet, jids[2]!, 'returned');
    expect(await Promise.all(jids.map((jid) => statusOf(fleet, jid)))).toEqual([
      { web: 'never delivered' },
      { web: 'never delivered' },
      { web: 'returned' },
    ]);
    expect(await returnsOf(fleet, jids[2]!)).toEqual({ web: 'hello' });
  },
);

test.concurrent('jobs.status tells six standings apart', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
  const web = fleet.minion('web');
  const control = controlOf(fleet);
  const send = async (command: string, terms = {}) =>
    (await control.publish('web', 'cmd.run', [command], terms)).jid!;
  const job = heldCommand(fleet, 'job');
  const jids: Record<string, string> = {
    returned: await send('true'),
    interrupted: await send('kill -9 $PPID'),
    running: await send(job.text),
  };
  for (const [status, jid] of Object.entries(jids)) await untilStored(fleet, jid, status);
  web.signal('SIGSTOP');
  jids.unknown = await send('true');
  await web.stop('SIGKILL');
  await fleet.master.logged('web has gone');
  jids.queued = await send('true', { deliverWithinMs: 3_600_000 });
  jids['never delivered'] = await send('true');
  for (const [standing, jid] of Object.entries(jids)) {
    expect(await statusOf(fleet, jid)).toEqual({ web: standing });
  }
});
