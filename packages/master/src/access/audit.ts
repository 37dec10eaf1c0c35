import { batches } from '@brine/common/async/batches.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { printable } from '@brine/common/text/printable.ts';
import type { Database, Tables } from '../store/schema.ts';

export type AuditRecord = Omit<Tables['audit'], 'routine'>;

export const MAX_SUBJECT_LENGTH = 1000;
const DAY_SECONDS = 86_400;

/** What the master does unasked, many times a second on a busy site. A change to keys never is. */
const isRoutine = ({ via, operation }: Omit<AuditRecord, 'at'>): boolean =>
  ['reactor', 'schedule', 'template', 'peer', 'peer_run'].includes(via) && operation !== 'keys';

export async function addAuditRecords(
  db: Database,
  records: readonly Omit<AuditRecord, 'at'>[],
): Promise<void> {
  const rows = records.map((record) => ({
    ...record,
    at: Date.now(),
    subject: printable(record.subject.slice(0, MAX_SUBJECT_LENGTH)),
    routine: Number(isRoutine(record)),
  }));
  for (const batch of batches(rows)) await db.insertInto('audit').values(batch).execute();
}

export async function expireAuditRecords(db: Database, config: MasterConfig): Promise<void> {
  const kinds = [
    { routine: 0, keepSeconds: config.keep_audit_days * DAY_SECONDS },
    { routine: 1, keepSeconds: config.keep_jobs_seconds },
  ];
  for (const { routine, keepSeconds } of kinds.filter((kind) => kind.keepSeconds > 0)) {
    const old = db.deleteFrom('audit').where('at', '<', Date.now() - keepSeconds * 1000);
    await old.where('routine', '=', routine).execute();
  }
}

/** The last `count`, the oldest first. */
export async function lastAuditRecords(db: Database, count: number): Promise<AuditRecord[]> {
  const all = db
    .selectFrom('audit')
    .select(['at', 'actor', 'via', 'operation', 'subject', 'refusal']);
  return (await all.orderBy('at', 'desc').limit(count).execute()).reverse();
}
