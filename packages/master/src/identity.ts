import { createHmac, createSecretKey, type KeyObject } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { readStored } from '@brine/common/files/stored-json.ts';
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

const read = (folder: string): Identity | undefined =>
  readStored(join(folder, 'master.key'), FORMAT, stored);

function replace(folder: string, next: (old: Identity | undefined) => Identity): Promise<Identity> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return withLock(join(folder, '.lock'), async () => {
    const identity = next(read(folder));
    const text = `${JSON.stringify({ format: FORMAT, ...identity })}\n`;
    await writeAtomic(join(folder, 'master.key'), text, { mode: 0o600 });
    return identity;
  });
}

const first = (): Identity => ({ signing: generatePair('ed25519'), predecessors: [] });

/** The master's identity, made on first use. */
export async function loadIdentity(folder: string): Promise<Identity> {
  return read(folder) ?? replace(folder, (old) => old ?? first());
}

const storeKeyOf = ({ storeKey, signing }: Identity): string =>
  storeKey ?? createHmac('sha256', signing.secret).update('brine store').digest('base64url');

/** The key that the store encrypts jobs with. */
export async function loadStoreKey(folder: string): Promise<KeyObject> {
  return createSecretKey(storeKeyOf(await loadIdentity(folder)), 'base64url');
}

/** Replaces the identity with one that the old one signs, and discards the old secret. */
export function rotateIdentity(folder: string): Promise<Identity> {
  return replace(folder, (old) => {
    const { signing } = first();
    if (!old) return { signing, predecessors: [] };
    const signature = signWith(old.signing, 'master-successor', [signing.public]);
    const latest = { key: old.signing.public, signature: signature.toString('base64url') };
    const predecessors = [latest, ...old.predecessors].slice(0, MAX_PREDECESSORS);
    return { signing, predecessors, storeKey: storeKeyOf(old) };
  });
}
