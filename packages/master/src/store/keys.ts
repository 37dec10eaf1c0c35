import { sql } from 'kysely';
import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { removeMine } from './mine.ts';
import type { Database, Tables } from './schema.ts';

/** An id has at most one key that is accepted, pending or rejected, and one more that is denied. */
export type Key = Tables['keys'];

export const fingerprintOf = (key: Pick<Key, 'signing_key' | 'curve_key'>): string =>
  fingerprint(key.signing_key, key.curve_key);

/** Sorted here, since PostgreSQL's order depends on its locale. */
export async function allKeys(db: Database): Promise<Key[]> {
  return (await db.selectFrom('keys').selectAll().execute()).sort((a, b) =>
    compareText(a.id, b.id),
  );
}

export async function acceptedIds(db: Database): Promise<string[]> {
  return (await allKeys(db)).filter(({ status }) => status === 'accepted').map(({ id }) => id);
}

export async function lastKeyChange(db: Database): Promise<number> {
  const last = db.selectFrom('key_changes').select('n').orderBy('n', 'desc').limit(1);
  return (await last.executeTakeFirst())?.n ?? 0;
}

/** The ids whose keys have changed since change `n`, and the keys that they now have. */
export async function keysChangedSince(
  db: Database,
  n: number,
): Promise<{ ids: string[]; keys: Key[] }> {
  const changed = db.selectFrom('key_changes').select('id').where('n', '>', n);
  return {
    ids: (await changed.execute()).map(({ id }) => id),
    keys: await db.selectFrom('keys').selectAll().where('id', 'in', changed).execute(),
  };
}

async function noteChange(db: Database, id: string): Promise<void> {
  await sql`
    insert into key_changes values (${id}, (select coalesce(max(n), 0) + 1 from key_changes))
    on conflict (id) do update set n = excluded.n
  `.execute(db);
}

/** The keys that an enrolment could collide with. */
export function conflictingKeys(db: Database, key: Omit<Key, 'status' | 'kind'>): Promise<Key[]> {
  return db
    .selectFrom('keys')
    .selectAll()
    .where((row) =>
      row.or([
        row('id', '=', key.id),
        row('signing_key', '=', key.signing_key),
        row('curve_key', '=', key.curve_key),
      ]),
    )
    .execute();
}

/** Gives a key this status, and deletes any key of its id that may not exist beside it. */
export async function putKey(
  db: Database,
  key: Omit<Key, 'status'>,
  status: KeyStatus,
): Promise<void> {
  await db
    .deleteFrom('keys')
    .where('id', '=', key.id)
    .where((row) =>
      row.or([
        row('signing_key', '=', key.signing_key),
        row('status', status === 'denied' ? '=' : '!=', 'denied'),
      ]),
    )
    .execute();
  await db
    .insertInto('keys')
    .values({ ...key, status })
    .execute();
  await noteChange(db, key.id);
}

export async function deleteKey(db: Database, { id, signing_key }: Key): Promise<void> {
  await db.deleteFrom('keys').where('id', '=', id).where('signing_key', '=', signing_key).execute();
  await noteChange(db, id);
}

/** Drops what is kept for a minion, so that the next holder of its id inherits none of it. */
export async function forgetMinion(db: Database, id: string): Promise<void> {
  await db.deleteFrom('minions').where('id', '=', id).execute();
  await db.deleteFrom('approvals').where('id', '=', id).execute();
  await removeMine(db, [id]);
  await db
    .updateTable('deliveries')
    .set({ status: 'undelivered', updated: Date.now() })
    .where('minion', '=', id)
    .where('status', '=', 'queued')
    .execute();
}
