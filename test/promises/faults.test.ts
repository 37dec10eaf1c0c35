import { expect, test } from 'vitest';
import { faultRun, FAULTS } from '../support/fault-run.ts';
import { LOSSY_NEEDS } from '../support/lossy-fleet.ts';
import { need } from '../support/needs.ts';

test.concurrent(
  'under random faults no job runs twice, and each is accounted for',
  async (t) => {
    need(t, ...LOSSY_NEEDS);
    const plan = { seed: 1, minions: 10, jobs: 96, jobsPerFault: 8, longestMs: 10_000 };
    const { violations, faults, standings } = await faultRun({ ...plan, faults: FAULTS });
    expect(violations).toEqual([]);
    expect(Object.keys(faults).sort()).toEqual(FAULTS.toSorted());
    expect(standings.returned).toBeGreaterThan(0);
  },
  300_000,
);

test.concurrent('the same audit fails when minions lose their journals', async (t) => {
  need(t, ...LOSSY_NEEDS);
  const { violations } = await faultRun({
    seed: 1,
    minions: 1,
    jobs: 2,
    jobsPerFault: 2,
    longestMs: 0,
    faults: ['kill a daemon that the master cannot hear'],
    wipeJournals: true,
  });
  expect(violations).toContainEqual(expect.stringContaining('ran twice'));
});
