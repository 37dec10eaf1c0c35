import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { readStored } from '@brine/common/files/stored-json.ts';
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

const read = (folder: string): MinionKeys | undefined =>
  readStored(join(folder, 'minion.key'), FORMAT, stored);

const generate = (): MinionKeys => ({
  signing: generatePair('ed25519'),
  curve: generatePair('x25519'),
});

function replace(
  folder: string,
  next: (old: MinionKeys | undefined) => MinionKeys,
): Promise<MinionKeys> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return withLock(join(folder, '.lock'), async () => {
    const keys = next(read(folder));
    const text = `${JSON.stringify({ format: FORMAT, ...keys })}\n`;
    await writeAtomic(join(folder, 'minion.key'), text, { mode: 0o600 });
    return keys;
  });
}

/** The minion's keys, made on first use. */
export async function loadKeys(folder: string): Promise<MinionKeys> {
  return read(folder) ?? replace(folder, (old) => old ?? generate());
}

/** Replaces the keys with new ones that the old ones sign. The master must know the old ones. */
export function rotateKeys(folder: string, id: string): Promise<MinionKeys> {
  return replace(folder, (old) => {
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
  return writeAtomic(pinFile(folder), `${JSON.stringify({ format: FORMAT, key })}\n`, {
    mode: 0o644,
  });
}
