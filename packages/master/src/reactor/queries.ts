import { decrypted, encrypted } from '../store/encryption.ts';
import type { Database, ReactionStage, Tables } from '../store/schema.ts';

export type ReactionRow = Tables['reactions'];

export async function addReaction(db: Database, row: ReactionRow): Promise<void> {
  const work = await encrypted(db, row.work);
  await db
    .insertInto('reactions')
    .values({ ...row, work })
    .execute();
}

/** Work that cannot be decrypted is given as it is, and reported as any that cannot be read. */
export async function findReaction(db: Database, id: string): Promise<ReactionRow | undefined> {
  const row = await db.selectFrom('reactions').selectAll().where('id', '=', id).executeTakeFirst();
  return row && { ...row, work: (await decrypted(db, row.work)) ?? row.work };
}

/** Removes a row. False if it has been dealt with already, or has passed to another master. */
export async function takeReaction(
  db: Database,
  { id, master, stage }: ReactionRow,
): Promise<boolean> {
  const taken = await db
    .deleteFrom('reactions')
    .where((row) => row.and({ id, master, stage }))
    .returning('id')
    .execute();
  return taken.length > 0;
}

/** Moves a runner's row to `started`. Of all the processes that are launched for it, one succeeds. */
export async function claimReaction(db: Database, id: string, lease: number): Promise<boolean> {
  const claimed = await db
    .updateTable('reactions')
    .set({ stage: 'started', lease })
    .where((row) => row.and({ id, stage: 'runner' }))
    .returning('id')
    .execute();
  return claimed.length > 0;
}

export async function renewReaction(db: Database, id: string, lease: number): Promise<void> {
  await db.updateTable('reactions').set({ lease }).where('id', '=', id).execute();
}

/** The row of a runner that failed stays until a master has reported it. */
export async function endReaction(db: Database, id: string, fault?: string): Promise<void> {
  if (fault === undefined) await db.deleteFrom('reactions').where('id', '=', id).execute();
  else await db.updateTable('reactions').set({ fault }).where('id', '=', id).execute();
}

export async function nextReactions(
  db: Database,
  master: string,
  stage: ReactionStage,
  limit: number,
): Promise<string[]> {
  const rows = await db
    .selectFrom('reactions')
    .select('id')
    .where((row) => row.and({ master, stage }))
    .orderBy('id')
    .limit(limit)
    .execute();
  return rows.map(({ id }) => id);
}

export async function hasOrphans(db: Database, living: readonly string[]): Promise<boolean> {
  const orphan = db.selectFrom('reactions').select('master').where('master', 'not in', living);
  return (await orphan.limit(1).executeTakeFirst()) !== undefined;
}

export async function adoptOrphans(
  db: Database,
  living: readonly string[],
  master: string,
): Promise<void> {
  await db.updateTable('reactions').set({ master }).where('master', 'not in', living).execute();
}

/** The bytes that each minion or tag has in one master's queue. */
export async function weightsBySource(db: Database, master: string): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('reactions')
    .select(({ fn }) => ['source', fn.sum('weight').as('weight')])
    .where('master', '=', master)
    .groupBy('source')
    .execute();
  return new Map(rows.map(({ source, weight }) => [source, Number(weight)]));
}

export async function countByStage(db: Database): Promise<Map<ReactionStage, number>> {
  const rows = await db
    .selectFrom('reactions')
    .select(({ fn }) => ['stage', fn.countAll().as('count')])
    .groupBy('stage')
    .execute();
  return new Map(rows.map(({ stage, count }) => [stage, Number(count)]));
}

export async function creditOf(db: Database, root: string): Promise<number> {
  const row = db.selectFrom('repeat_credits').select('credit').where('root', '=', root);
  return (await row.executeTakeFirst())?.credit ?? 0;
}

export async function addCredit(db: Database, root: string, credit: number): Promise<void> {
  const created = Date.now();
  await db
    .insertInto('repeat_credits')
    .values({ root, credit, created })
    .onConflict((conflict) =>
      conflict
        .column('root')
        .doUpdateSet((row) => ({ created, credit: row('repeat_credits.credit', '+', credit) })),
    )
    .execute();
}

export async function forgetCauses(db: Database, before: number): Promise<void> {
  await db.deleteFrom('causes').where('created', '<', before).execute();
  await db.deleteFrom('repeat_credits').where('created', '<', before).execute();
}

/** Whether a reaction has sent this minion a job since then. */
export async function wasReactedOn(db: Database, minion: string, since: number): Promise<boolean> {
  const found = await db
    .selectFrom('causes')
    .innerJoin('deliveries', 'deliveries.jid', 'causes.jid')
    .select('causes.jid')
    .where('causes.created', '>=', since)
    .where('deliveries.minion', '=', minion)
    .limit(1)
    .executeTakeFirst();
  return found !== undefined;
}
