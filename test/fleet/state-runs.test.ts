import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, start, until } from '../support/fleet.ts';

let fleet: Fleet;

const FILES = {
  'salt/quick.sls': 'quick: test.nop',
  'salt/slow.sls': `slow:
  cmd.run:
    - name: touch {{ pillar.mark }}.started; while [ -e {{ pillar.mark }}.hold ]; do sleep 0.05; done`,
};

beforeAll(async () => {
  fleet = await Fleet.start({ web1: {} }, FILES);
});
afterAll(() => fleet.stop());

/** The arguments of a run that lasts until its `.hold` file goes. */
function held(name: string) {
  const mark = join(fleet.root, name);
  fleet.write({ [`${name}.hold`]: '' });
  return {
    args: ['state.apply', 'slow', `pillar={"mark": "${mark}"}`],
    started: () => until('the run has started', () => existsSync(`${mark}.started`)),
    release: () => rmSync(`${mark}.hold`),
  };
}

test("brine-call is refused during the daemon's run, or queues behind it", async () => {
  const web1 = fleet.minion('web1');
  const slow = held('first');
  const first = fleet.ask('web1', ...slow.args);
  await slow.started();
  const queued = web1.call('state.apply', 'quick', 'queue=True');
  const refused = await web1.call('state.apply', 'quick');
  slow.release();
  expect(refused.code).toBe(1);
  expect(refused.json().local).toEqual([
    expect.stringMatching(
      /^The function "state.apply" is running as PID \d+ and was started at \d{4}, \w{3} \d\d [\d:.]{15} with jid \d{20}$/,
    ),
  ]);
  expect(Object.values((await first).web1)).toMatchObject([{ result: true }]);
  expect(Object.values((await queued).json().local)).toMatchObject([{ result: true }]);
});

test('queue=N refuses a run when N are under way or waiting', async () => {
  const slow = held('bounded');
  const first = fleet.ask('web1', ...slow.args);
  await slow.started();
  const calls = [1, 2].map(() => fleet.minion('web1').call('state.apply', 'quick', 'queue=2'));
  const refused = await Promise.race(calls);
  slow.release();
  await first;
  expect(refused.stdout).toContain('is running as PID');
  expect((await Promise.all(calls)).map(({ code }) => code)).toEqual(
    expect.arrayContaining([0, 1]),
  );
});

test("a killed run's lock blocks nothing, though its command lives on", async () => {
  const slow = held('second');
  const { child, done } = start(fleet.minion('web1').command('brine-call', ...slow.args));
  await slow.started();
  child.kill('SIGKILL');
  await done;
  const after = await fleet.ask('web1', 'state.apply', 'quick');
  slow.release();
  expect(Object.values(after.web1)).toMatchObject([{ result: true }]);
});
