import type { Database, Tables } from '../store/schema.ts';

export type Turn = Tables['schedule_turns'];

export function turnsOfOthers(db: Database, { name, master }: Turn): Promise<Turn[]> {
  const turns = db.selectFrom('schedule_turns').selectAll();
  return turns.where('name', '=', name).where('master', '!=', master).execute();
}

/** Records this master's run of a scheduled job, and deletes the records of dead masters. */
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
