import { join } from 'node:path';
import * as z from 'zod';
import { readStored, updateStored, writeStored } from '@brine/common/files/stored-json.ts';
import { keyPair, rawKey } from '@brine/common/protocol/enrolment.ts';
import { fingerprint, generatePair, signWith } from '@brine/common/protocol/signing.ts';

const FORMAT = 1;

const stored = z.object({
  signing: keyPair,
  curve: keyPair,
  /** After a rotation: these keys, signed by the ones that the master knew. */
  endorsement: z.base64url().optional(),
});
export type MinionKeys = z.output<typeof stored>;

export const fingerprintOf = ({ signing, curve }: MinionKeys): string =>
  fingerprint(signing.public, curve.public);

export const pinFile = (folder: string): string => join(folder, 'master.pub');
const keyFile = (folder: string): string => join(folder, 'minion.key');

const generate = (): MinionKeys => ({
  signing: generatePair('ed25519'),
  curve: generatePair('x25519'),
});

/** The minion's keys, made on first use. */
export async function loadKeys(folder: string): Promise<MinionKeys> {
  const file = keyFile(folder);
  return (
    readStored(file, FORMAT, stored) ??
    updateStored(file, FORMAT, stored, (old) => old ?? generate())
  );
}

/** Replaces the keys with new ones that the old ones sign. The master must know the old ones. */
export function rotateKeys(folder: string, id: string): Promise<MinionKeys> {
  return updateStored(keyFile(folder), FORMAT, stored, (old) => {
    const keys = generate();
    const parts = [id, keys.signing.public, keys.curve.public];
    const endorsement =
      old && signWith(old.signing, 'minion-successor', parts).toString('base64url');
    return { ...keys, endorsement };
  });
}

/** The master's key, as first seen. */
export function pinnedMaster(folder: string): string | undefined {
  return readStored(pinFile(folder), FORMAT, z.object({ key: rawKey }))?.key;
}

export function pinMaster(folder: string, key: string): Promise<void> {
  return writeStored(pinFile(folder), FORMAT, { key }, 0o644);
}
