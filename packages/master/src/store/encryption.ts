// Jobs' arguments and returns may hold any secret, so the store keeps them under AES-256-GCM. The key
// is in `master.key`, which all masters share and no database holds.
import type { KeyObject } from 'node:crypto';
import type { DialectAdapter } from 'kysely';
import { encode } from '@brine/common/protocol/codec.ts';
import type { Database } from './schema.ts';

/** No MessagePack begins with this byte, so the rows of format 2 are told apart by it. */
const MARK = 0xc1;
const HEAD_BYTES = 1 + 12;
const TAG_BYTES = 16;

export const LOST_KEY = 'it was stored under a master.key that has been removed';

/** By adapter, since that is what a store's transactions have in common. */
const keys = new WeakMap<DialectAdapter, () => Promise<KeyObject>>();

/** The key is read, and `node:crypto` loaded, only when needed: most runners start 3 ms sooner. */
export function encryptWith(db: Database, pkiDir: string): void {
  let key: KeyObject | undefined;
  keys.set(db.getExecutor().adapter, async () => {
    return (key ??= await (await import('../identity.ts')).loadStoreKey(pkiDir));
  });
}

function keyOf(db: Database): Promise<KeyObject> {
  const key = keys.get(db.getExecutor().adapter);
  if (!key) throw new Error('the database was not opened as a Store');
  return key();
}

export async function encrypted(db: Database, encoded: Uint8Array): Promise<Uint8Array> {
  // One byte, such as a ping's True, holds no secret.
  if (encoded.length === 1) return encoded;
  const { createCipheriv, randomBytes } = await import('node:crypto');
  const head = randomBytes(HEAD_BYTES).fill(MARK, 0, 1);
  const cipher = createCipheriv('aes-256-gcm', await keyOf(db), head.subarray(1));
  return Buffer.concat([head, cipher.update(encoded), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if another key encrypted it. */
export async function decrypted(db: Database, stored: Uint8Array): Promise<Uint8Array | undefined> {
  if (stored[0] !== MARK || stored.length < HEAD_BYTES + TAG_BYTES) return stored;
  const { createDecipheriv } = await import('node:crypto');
  const cipher = createDecipheriv('aes-256-gcm', await keyOf(db), stored.subarray(1, HEAD_BYTES));
  const plain = cipher
    .setAuthTag(stored.subarray(-TAG_BYTES))
    .update(stored.subarray(HEAD_BYTES, -TAG_BYTES));
  try {
    cipher.final();
    return plain;
  } catch {
    return undefined;
  }
}

/** A job that cannot be decrypted is still listed, and fails on a minion that has yet to get it. */
export async function decryptedSpec(db: Database, stored: Uint8Array): Promise<Uint8Array> {
  const calls = [{ fun: `(${LOST_KEY})`, args: [], kwargs: {} }];
  return (
    (await decrypted(db, stored)) ?? encode({ calls, target: '', targetType: 'glob', user: '' })
  );
}
