import { join } from 'node:path';
import * as z from 'zod';
import { readStored, updateStored, writeStored } from '@brine/common/files/stored-json.ts';
import { rawKey } from '@brine/common/protocol/enrolment.ts';
import { generateMinionKeys, KEY_FORMAT, minionKeys } from '@brine/common/protocol/minion-keys.ts';
import type { MinionKeys } from '@brine/common/protocol/minion-keys.ts';
import { fingerprint, signWith } from '@brine/common/protocol/signing.ts';

export type { MinionKeys };

export const fingerprintOf = ({ signing, curve }: MinionKeys): string =>
  fingerprint(signing.public, curve.public);

export const pinFile = (folder: string): string => join(folder, 'master.pub');
const keyFile = (folder: string): string => join(folder, 'minion.key');

/** The minion's keys, made on first use. */
export async function loadKeys(folder: string): Promise<MinionKeys> {
  const file = keyFile(folder);
  return (
    readStored(file, KEY_FORMAT, minionKeys) ??
    updateStored(file, KEY_FORMAT, minionKeys, (old) => old ?? generateMinionKeys())
  );
}

/** Replaces the keys with new ones that the old ones sign. The master must know the old ones. */
export function rotateKeys(folder: string, id: string): Promise<MinionKeys> {
  return updateStored(keyFile(folder), KEY_FORMAT, minionKeys, (old) => {
    const keys = generateMinionKeys();
    const parts = [id, keys.signing.public, keys.curve.public];
    const endorsement =
      old && signWith(old.signing, 'minion-successor', parts).toString('base64url');
    return { ...keys, endorsement };
  });
}

/** The master's key, as first seen. */
export function pinnedMaster(folder: string): string | undefined {
  return readStored(pinFile(folder), KEY_FORMAT, z.object({ key: rawKey }))?.key;
}

export function pinMaster(folder: string, key: string): Promise<void> {
  return writeStored(pinFile(folder), KEY_FORMAT, { key }, 0o644);
}
