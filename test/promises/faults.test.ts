import { expect, test } from 'vitest';
import { CLUSTER_FAULTS, faultRun, FAULTS } from '../support/fault-run.ts';
import { until } from '../support/fleet.ts';
import { LOSSY_NEEDS } from '../support/lossy-fleet.ts';
import { need } from '../support/needs.ts';
import { POSTGRES_NEEDS } from '../support/postgres.ts';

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

test.concurrent(
  'the same holds with two masters, while they and their database die',
  async (t) => {
    need(t, ...LOSSY_NEEDS, ...POSTGRES_NEEDS);
    const faults = [...CLUSTER_FAULTS, 'kill the master', 'kill a daemon'] as const;
    const plan = { seed: 1, masters: 2, minions: 4, jobs: 48, jobsPerFault: 8, longestMs: 5000 };
    const outcome = await faultRun({ ...plan, faults });
    expect(outcome.violations).toEqual([]);
    expect(Object.keys(outcome.faults).sort()).toEqual(faults.toSorted());
    for (const count of [outcome.standings.returned, outcome.reactions, outcome.rolloutTurns])
      expect(count).toBeGreaterThan(0);
  },
  300_000,
);

test.concurrent(
  'the same audit fails when minions lose their journals',
  async (t) => {
    need(t, ...LOSSY_NEEDS);
    const plan = {
      seed: 1,
      minions: 1,
      jobs: 1,
      jobsPerFault: 1,
      longestMs: 0,
      wipeJournals: true,
    };
    const faults = ['kill a daemon that the master cannot hear'] as const;
    // On a busy host the session may end before the job has reached the minion.
    const found = () => faultRun({ ...plan, faults }).then(({ violations }) => violations.join());
    expect(await until('the audit objects', found, 240_000)).toMatch(/ran twice|return is missing/);
  },
  400_000,
);
