import { BrineError } from '@brine/common/errors/error.ts';
import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import { dict } from '@brine/common/values/value.ts';
import { passGate } from '../access/gate.ts';
import type { MasterClient } from '../client/master-client.ts';
import { rotateIdentity, type Identity } from '../identity.ts';
import { RevocationLog } from '../keys/revocation-log.ts';
import { addRevocation, revocationsSince } from '../keys/revocations.ts';
import {
  deleteKey,
  forgetMinion,
  conflictingKeys,
  lastKeyChange,
  putKey,
  type Key,
} from '../store/keys.ts';
import type { Database } from '../store/schema.ts';
import type { LocalParts } from './local.ts';

export type KeyAction = 'accept' | 'reject' | 'delete';

/** The status that an action leaves. */
export const RESULTS: Readonly<Record<KeyAction, KeyStatus | undefined>> = {
  accept: 'accepted',
  reject: 'rejected',
  delete: undefined,
};

/** False if the key has been replaced since it was listed. Its successor is left alone. */
async function apply(db: Database, action: KeyAction, key: Key): Promise<boolean> {
  const near = await conflictingKeys(db, key);
  const current = near.find(
    ({ id, signing_key }) => id === key.id && signing_key === key.signing_key,
  );
  if (!current) return false;
  const status = RESULTS[action];
  const displaces =
    status && near.find((other) => other !== current && other.status === 'accepted');
  if (current.status === 'accepted' || displaces) await forgetMinion(db, key.id);
  await (status ? putKey(db, key, status) : deleteKey(db, key));
  if (action !== 'accept') await addRevocation(db, { ...key, action });
  if (displaces) await addRevocation(db, { ...displaces, action: 'delete' });
  return true;
}

/** Has a running master reload its keys. False if it is down: it then reads them as it starts. */
async function tellMaster(master: MasterClient): Promise<boolean> {
  try {
    await master.ask('reloadKeys', null);
    return true;
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    if (error.stage !== 'frozen') return false;
    throw new BrineError(`The change is stored, but not yet in force. ${error.message}`);
  }
}

async function change(
  parts: LocalParts,
  action: KeyAction,
  keys: readonly Key[],
  applyTo: (db: Database, key: Key) => Promise<boolean>,
): Promise<Key[]> {
  const { config, store, master, principal } = parts;
  const subjects = keys.map(({ id }) => `${action} ${id}`);
  await passGate(parts, principal, { operation: 'keys', effect: 'changes', subjects });
  const { changed, revocations } = await store.write(async (db) => {
    const before = await lastKeyChange(db);
    const done: Key[] = [];
    for (const key of keys) if (await applyTo(db, key)) done.push(key);
    return { changed: done, revocations: await revocationsSince(db, before) };
  });
  try {
    if (await tellMaster(master)) {
      const events = changed.map(({ id }) => ({
        tag: 'salt/key',
        data: dict({ id, act: action, result: true }),
      }));
      await master.ask('emit', events);
    }
  } finally {
    // A running master has done this already.
    if (revocations.length > 0) new RevocationLog(config).record(revocations);
  }
  return changed;
}

/** Accepts, rejects or deletes keys, and gives those that were still there to be changed. */
export function changeKeys(
  parts: LocalParts,
  action: KeyAction,
  keys: readonly Key[],
): Promise<Key[]> {
  return change(parts, action, keys, (db, key) => apply(db, action, key));
}

/** Accepts a key that no minion need have offered yet. It displaces no other key. */
export async function acceptInAdvance(parts: LocalParts, key: Key): Promise<void> {
  let refusal: string | undefined;
  await change(parts, 'accept', [key], async (db) => {
    const rival = (await conflictingKeys(db, key)).find((other) => {
      const shared = [other.signing_key === key.signing_key, other.curve_key === key.curve_key];
      if (other.id === key.id && !shared.includes(false)) return false;
      return shared.includes(true) || other.status !== 'denied';
    });
    refusal =
      rival &&
      (rival.id === key.id
        ? `${key.id} has another key, which is ${rival.status}; delete that first, with -d`
        : `this key belongs to the id ${rival.id}; delete it there, or make a new key`);
    if (!rival) await putKey(db, key, 'accepted');
    return !rival;
  });
  if (refusal) throw new BrineError(refusal);
}

export async function rotateMasterKey(parts: LocalParts): Promise<Identity> {
  const subjects = ["rotate the master's key"];
  await passGate(parts, parts.principal, { operation: 'keys', effect: 'changes', subjects });
  const identity = await rotateIdentity(parts.config.pki_dir);
  await tellMaster(parts.master);
  return identity;
}
