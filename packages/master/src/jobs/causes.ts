import type { Database, Tables } from '../store/schema.ts';

// Which reactions led to a job, run or rollout, so that the reactor can find a loop.

type CauseRow = Tables['causes'];

export function findCause(db: Database, jid: string): Promise<CauseRow | undefined> {
  return db.selectFrom('causes').selectAll().where('jid', '=', jid).executeTakeFirst();
}

export async function addCause(db: Database, cause: Omit<CauseRow, 'created'>): Promise<void> {
  await db
    .insertInto('causes')
    .values({ ...cause, created: Date.now() })
    .execute();
}

/**
 * If a reaction caused the job, run or rollout `from`, it also caused `jid`, which that started.
 */
export async function inheritCause(
  db: Database,
  from: string | undefined,
  jid: string,
): Promise<void> {
  const cause = from === undefined ? undefined : await findCause(db, from);
  if (cause) await addCause(db, { ...cause, jid });
}
