import { join } from 'node:path';
import { str } from '../../packages/common/src/values/repr.ts';
import { specOf, standingOf, valueOf } from '../../packages/master/src/jobs/describe.ts';
import { allJobs, deliveriesOf, readReturn } from '../../packages/master/src/store/jobs.ts';
import type { Database } from '../../packages/master/src/store/schema.ts';
import { auditSteps } from './fault-steps.ts';
import { until, type Fleet } from './fleet.ts';
import { linesIn, withStore } from './jobs.ts';

export interface Ledger {
  /** By mark. There is no jid when the master died before it answered. */
  readonly jobs: Map<string, { minion: string; patient: boolean; jid: string | undefined }>;
  /** The jids whose process was killed before it had a return. */
  readonly killedJobs: Set<string>;
}

const FINAL = ['returned', 'interrupted', 'never delivered', 'never published'];

/** What the master says of each job, by its mark. */
async function storedJobs(db: Database) {
  const stored = new Map<string, { jid: string; standing: string; value: unknown }>();
  for (const job of await allJobs(db)) {
    const [mark] = /job-\d+/.exec(str(specOf(job).calls[0]!.args)) ?? [];
    if (!mark) continue;
    const { minion, status } = (await deliveriesOf(db, job.jid))[0]!;
    const returned = await readReturn(db, job.jid, minion);
    const value = returned && valueOf(returned.value).value;
    stored.set(mark, { jid: job.jid, standing: standingOf(status, job), value });
  }
  return stored;
}

async function settled(db: Database) {
  const open = await db
    .selectFrom('deliveries')
    .innerJoin('jobs', 'jobs.jid', 'deliveries.jid')
    .select(['status', 'deadline'])
    .where('status', 'in', ['queued', 'sent', 'running'])
    .execute();
  return open.every((row) => FINAL.includes(standingOf(row.status, row)));
}

/** Holds the master's account of each job against the marks that the job left. */
export async function audit(fleet: Fleet, { jobs, killedJobs }: Ledger) {
  const { stored, violations, ...steps } = await withStore(fleet, async (db) => {
    // What stays open is reported below, job by job.
    await until('every job has an outcome', () => settled(db)).catch(() => {});
    return { ...(await auditSteps(fleet, db)), stored: await storedJobs(db) };
  });
  const standings: Record<string, number> = {};
  for (const [mark, { minion, patient, jid: shown }] of jobs) {
    const { jid = '', standing = 'never published', value } = stored.get(mark) ?? {};
    const marks = linesIn(join(fleet.minion(minion).root, 'began'));
    const runs = marks.filter((line) => line === mark).length;
    const broken = {
      'ran twice': runs > 1,
      'was given a jid, and is not in the store': shown !== undefined && shown !== jid,
      'ran, was not killed, and its return is missing':
        runs > 0 && value !== mark && !killedJobs.has(jid),
      'has a return, and never ran': standing === 'returned' && runs === 0,
      'ran, and is said not to have': standing.startsWith('never') && runs > 0,
      'was given up before its deadline': standing === 'never delivered' && patient,
      'is not accounted for': !FINAL.includes(standing),
    };
    standings[standing] = (standings[standing] ?? 0) + 1;
    for (const [what, holds] of Object.entries(broken)) {
      if (holds)
        violations.push(
          `${mark} (${jid}, ${standing} on ${minion}) ${what}; stored: ${JSON.stringify(value)}`,
        );
    }
  }
  return { jobs: jobs.size, standings, ...steps, violations };
}
