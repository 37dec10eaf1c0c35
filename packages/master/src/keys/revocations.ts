import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { sql } from 'kysely';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { OLDER_FORMAT } from '../store/migrations/format-3.ts';
import type { Database, Revocation } from '../store/schema.ts';
import { sqliteFile } from '../store/store.ts';

export async function addRevocation(
  db: Database,
  {
    uuid = randomUUID(),
    id,
    signing_key,
    curve_key,
    action,
  }: Omit<Revocation, 'uuid'> & { uuid?: string },
): Promise<void> {
  const n = sql<number>`(select coalesce(max(n), 0) from key_changes)`;
  await db
    .insertInto('revocations')
    .values({ uuid, n, id, signing_key, curve_key, action })
    .execute();
}

/** Those since change `n` of the keys, in order. */
export function revocationsSince(db: Database, n: number): Promise<Revocation[]> {
  return db
    .selectFrom('revocations')
    .select(['uuid', 'id', 'signing_key', 'curve_key', 'action'])
    .where('n', '>', n)
    .orderBy('n')
    .execute();
}

/** A restored copy is another file, or has tables that were made anew. */
async function identityOf(db: Database, config: MasterConfig): Promise<string> {
  if (!config.database_url) {
    const { ino, birthtimeNs } = statSync(sqliteFile(config), { bigint: true });
    return `file ${ino} ${birthtimeNs}`;
  }
  const { rows } = await sql<{ oid: string }>`select 'keys'::regclass::oid::text as oid`.execute(
    db,
  );
  return `table ${rows[0]?.oid}`;
}

/** Whether the store is a copy of one that lay elsewhere. One of an older format does not say. */
export type StoreOrigin = 'original' | 'copy' | 'unknown';

/** Notes where the store lies. */
export async function noteOrigin(db: Database, config: MasterConfig): Promise<StoreOrigin> {
  const identity = await identityOf(db, config);
  const before = await db.selectFrom('origin').select('identity').executeTakeFirst();
  if (before?.identity === identity) return 'original';
  await db.deleteFrom('origin').execute();
  await db.insertInto('origin').values({ identity }).execute();
  if (!before) return 'original';
  return before.identity === OLDER_FORMAT ? 'unknown' : 'copy';
}
