import { checkMineSize } from '@brine/common/protocol/mine.ts';
import type { Database, MineClock, Tables } from './schema.ts';

type Row = Tables['mine'];
export type MineInput = Pick<Row, 'name' | 'allow' | 'value'>;
export type MineHead = Pick<Row, 'minion' | 'allow' | 'failed' | 'size'>;

export async function readMineClock(db: Database): Promise<MineClock> {
  const clock = db.selectFrom('mine_clock').select(['revision', 'removed']);
  return (await clock.executeTakeFirst()) ?? { revision: 0, removed: 0 };
}

async function tick(db: Database, removes = false): Promise<number> {
  const last = await readMineClock(db);
  const revision = last.revision + 1;
  const clock = { revision, removed: removes ? revision : last.removed };
  await db
    .insertInto('mine_clock')
    .values({ id: 1, ...clock })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(clock))
    .execute();
  return revision;
}

/** The entries of one name that have changed since a revision, without their values. */
export function readMineHeads(db: Database, name: string, since: number): Promise<MineHead[]> {
  return db
    .selectFrom('mine')
    .select(['minion', 'allow', 'failed', 'size'])
    .where('name', '=', name)
    .where('revision', '>', since)
    .execute();
}

/** These minions' entries: those of one name, or all. */
export function readMine(db: Database, minions: readonly string[], name?: string): Promise<Row[]> {
  const all = db.selectFrom('mine').selectAll().where('minion', 'in', minions);
  return (name === undefined ? all : all.where('name', '=', name)).execute();
}

/** Removes these minions' entries: those of some names, or all. */
export async function removeMine(
  db: Database,
  minions: readonly string[],
  names?: readonly string[],
): Promise<void> {
  const all = db.deleteFrom('mine').where('minion', 'in', minions);
  const gone = await (names ? all.where('name', 'in', names) : all).executeTakeFirst();
  if (gone.numDeletedRows > 0) await tick(db, true);
}

/** Makes cached mine queries match these minions again, as their grains or pillar changed. */
export async function touchMine(db: Database, minions: readonly string[]): Promise<void> {
  const touched = await db
    .updateTable('mine')
    .set('revision', (row) =>
      row
        .selectFrom('mine_clock')
        .select((clock) => clock('mine_clock.revision', '+', 1).as('next')),
    )
    .where('minion', 'in', minions)
    .executeTakeFirst();
  if (touched.numUpdatedRows > 0) await tick(db);
}

const NO_BYTES = new Uint8Array();

const isSame = (a: Omit<Row, 'revision'>, b: Row | undefined): boolean =>
  a.allow === b?.allow &&
  a.failed === b.failed &&
  Buffer.compare(a.value ?? NO_BYTES, b.value ?? NO_BYTES) === 0;

/** Stores entries beside a minion's others, or with `clear` in their place. No value means a failure. */
export async function saveMine(
  db: Database,
  minion: string,
  entries: readonly MineInput[],
  clear: boolean,
): Promise<void> {
  const others = new Map((await readMine(db, [minion])).map((row) => [row.name, row]));
  const rows = entries.map(({ name, allow, value: given }) => {
    const earlier = others.get(name);
    others.delete(name);
    const value = given ?? earlier?.value ?? null;
    const row = { minion, name, allow, value, failed: Number(!given), size: value?.length ?? 0 };
    return { ...row, isNew: !isSame(row, earlier) };
  });
  checkMineSize(clear ? rows : [...rows, ...others.values()]);
  if (clear && others.size > 0) await removeMine(db, [minion], [...others.keys()]);
  let revision: number | undefined;
  for (const { isNew, ...row } of rows) {
    if (!isNew) continue;
    revision ??= await tick(db);
    const values = { ...row, revision };
    await db
      .insertInto('mine')
      .values(values)
      .onConflict((conflict) => conflict.columns(['minion', 'name']).doUpdateSet(values))
      .execute();
  }
}
