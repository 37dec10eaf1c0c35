import type { Database, Tables } from '../store/schema.ts';

export type Turn = Tables['schedule_turns'];

const REMEMBER_MS = 86_400_000;

/**
 * Notes a run, and gives false if it was known. A minion repeats its oldest reports first, so its
 * old notes go only when it brings a new one, however long it has been away.
 */
export async function noteRun(db: Database, minion: string, token: string): Promise<boolean> {
  const stored = Date.now();
  const { numInsertedOrUpdatedRows } = await db
    .insertInto('scheduled_runs')
    .values({ minion, token, stored })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  if (!numInsertedOrUpdatedRows) return false;
  await db
    .deleteFrom('scheduled_runs')
    .where('minion', '=', minion)
    .where('stored', '<', stored - REMEMBER_MS)
    .execute();
  return true;
}

export async function forgetRunsOfFormerMinions(db: Database): Promise<void> {
  await db
    .deleteFrom('scheduled_runs')
    .where('minion', 'not in', db.selectFrom('keys').select('id').where('status', '=', 'accepted'))
    .execute();
}

export function turnsOfOthers(db: Database, { name, master }: Turn): Promise<Turn[]> {
  const turns = db.selectFrom('schedule_turns').selectAll();
  return turns.where('name', '=', name).where('master', '!=', master).execute();
}

/** Stores a master's turn, which makes those of masters that are gone needless. */
export async function takeTurn(db: Database, turn: Turn, living: string[]): Promise<void> {
  const others = living.filter((master) => master !== turn.master);
  await db
    .deleteFrom('schedule_turns')
    .where('name', '=', turn.name)
    .$if(others.length > 0, (turns) => turns.where('master', 'not in', others))
    .execute();
  await db.insertInto('schedule_turns').values(turn).execute();
}

export async function noteRunning(db: Database, { name, master, running }: Turn): Promise<void> {
  const turns = db.updateTable('schedule_turns').set({ running });
  await turns.where('name', '=', name).where('master', '=', master).execute();
}
