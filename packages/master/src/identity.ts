import { createHmac, createSecretKey, type KeyObject } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { readStored, updateStored } from '@brine/common/files/stored-json.ts';
import { keyPair, rawKey } from '@brine/common/protocol/enrolment.ts';
import { generatePair, signWith } from '@brine/common/protocol/signing.ts';

const FORMAT = 1;
/** They all go into each enrolment's reply. */
const MAX_PREDECESSORS = 64;

const stored = z.object({
  signing: keyPair,
  predecessors: z.array(z.object({ key: rawKey, signature: z.base64url() })),
  /** Kept through rotations. Before the first, it derives from `signing`. */
  storeKey: rawKey.optional(),
});

/** The key that minions pin, and the earlier ones that vouch for it, newest first. */
export type Identity = z.output<typeof stored>;

const fileIn = (folder: string): string => join(folder, 'master.key');

const first = (): Identity => ({ signing: generatePair('ed25519'), predecessors: [] });

/** The master's identity, made on first use. */
export async function loadIdentity(folder: string): Promise<Identity> {
  const file = fileIn(folder);
  return (
    readStored(file, FORMAT, stored) ?? updateStored(file, FORMAT, stored, (old) => old ?? first())
  );
}

const storeKeyOf = ({ storeKey, signing }: Identity): string =>
  storeKey ?? createHmac('sha256', signing.secret).update('brine store').digest('base64url');

/** The key that the store encrypts jobs with. */
export async function loadStoreKey(folder: string): Promise<KeyObject> {
  return createSecretKey(storeKeyOf(await loadIdentity(folder)), 'base64url');
}

/** Replaces the identity with one that the old one signs, and discards the old secret. */
export function rotateIdentity(folder: string): Promise<Identity> {
  return updateStored(fileIn(folder), FORMAT, stored, (old) => {
    const { signing } = first();
    if (!old) return { signing, predecessors: [] };
    const signature = signWith(old.signing, 'master-successor', [signing.public]);
    const latest = { key: old.signing.public, signature: signature.toString('base64url') };
    const predecessors = [latest, ...old.predecessors].slice(0, MAX_PREDECESSORS);
    return { signing, predecessors, storeKey: storeKeyOf(old) };
  });
}
