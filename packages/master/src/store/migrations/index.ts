import { sql } from 'kysely';
import { BrineError } from '@brine/common/errors/error.ts';
import { checkFormat } from '@brine/common/files/check-format.ts';
import type { Database } from '../schema.ts';
import { FORMAT_2 } from './format-2.ts';
import { FORMAT_3 } from './format-3.ts';

/** Each format, with the SQL that makes it from the one before. A released one is never edited. */
const MIGRATIONS = new Map([
  [2, FORMAT_2],
  [3, FORMAT_3],
]);
const NEWEST = Math.max(...MIGRATIONS.keys());

async function formatOf(db: Database): Promise<number> {
  return (await db.selectFrom('meta').select('format').executeTakeFirst())?.format ?? 0;
}

/** Brings a store to this release's format, whole or not at all. */
export async function migrate(db: Database, label: string): Promise<void> {
  // A new store has no `meta`. Any other fault is met again below.
  if ((await formatOf(db).catch(() => 0)) === NEWEST) return;
  await db.transaction().execute(async (transaction) => {
    await sql`create table if not exists meta (format integer)`.execute(transaction);
    const found = await formatOf(transaction);
    checkFormat(label, found, NEWEST);
    if (found !== 0 && !MIGRATIONS.has(found))
      throw new BrineError(`${label} has format ${found}, which no release of Brine wrote`);
    for (const [format, script] of MIGRATIONS) {
      for (const statement of format > found ? script.split(';') : [])
        await sql.raw(statement).execute(transaction);
    }
    await transaction.deleteFrom('meta').execute();
    await transaction.insertInto('meta').values({ format: NEWEST }).execute();
  });
}
