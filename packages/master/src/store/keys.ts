import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import type { Database, Tables } from './schema.ts';

/** An id has at most one key that is accepted, pending or rejected, and one more that is denied. */
export type Key = Tables['keys'];

export const fingerprintOf = (key: Pick<Key, 'signing_key' | 'curve_key'>): string =>
  fingerprint(key.signing_key, key.curve_key);

export function allKeys(db: Database): Promise<Key[]> {
  return db.selectFrom('keys').selectAll().orderBy('id').execute();
}

/** The keys that an enrolment could collide with. */
export function keysNear(db: Database, key: Omit<Key, 'status'>): Promise<Key[]> {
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

/** Gives a key this status, in place of any other key of its id that it would rival. */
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
}

export async function deleteKey(db: Database, { id, signing_key }: Key): Promise<void> {
  await db.deleteFrom('keys').where('id', '=', id).where('signing_key', '=', signing_key).execute();
}

/** Drops what is kept for a minion, so that the next holder of its id inherits none of it. */
export async function forgetMinion(db: Database, id: string): Promise<void> {
  await db.deleteFrom('minions').where('id', '=', id).execute();
  await db
    .updateTable('deliveries')
    .set({ status: 'undelivered', updated: Date.now() })
    .where('minion', '=', id)
    .where('status', '=', 'queued')
    .execute();
}
