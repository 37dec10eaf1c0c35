import { batches } from '@brine/common/async/batches.ts';
import { printable } from '@brine/common/text/printable.ts';
import type { Database, Tables } from '../store/schema.ts';

export type AuditRecord = Tables['audit'];

const MAX_SUBJECT_LENGTH = 1000;
const DAY_MS = 86_400_000;

/** Also deletes those that are older than `keepDays`, unless that is 0. */
export async function addAuditRecords(
  db: Database,
  records: readonly Omit<AuditRecord, 'at'>[],
  keepDays: number,
): Promise<void> {
  const at = Date.now();
  const rows = records.map((record) => ({
    ...record,
    at,
    subject: printable(record.subject.slice(0, MAX_SUBJECT_LENGTH)),
  }));
  for (const batch of batches(rows)) await db.insertInto('audit').values(batch).execute();
  if (keepDays > 0)
    await db
      .deleteFrom('audit')
      .where('at', '<', at - keepDays * DAY_MS)
      .execute();
}

/** The last `count`, the oldest first. */
export async function lastAuditRecords(db: Database, count: number): Promise<AuditRecord[]> {
  const newest = db.selectFrom('audit').selectAll().orderBy('at', 'desc').limit(count);
  return (await newest.execute()).reverse();
}
