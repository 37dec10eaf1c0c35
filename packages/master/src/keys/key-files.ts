// The files of `brine-key --gen-keys`: a minion's keys, made before its host exists.
import { lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { readStored, writeStored } from '@brine/common/files/stored-json.ts';
import { minionId, rawKey } from '@brine/common/protocol/enrolment.ts';
import { generateMinionKeys, KEY_FORMAT } from '@brine/common/protocol/minion-keys.ts';
import type { Key } from '../store/keys.ts';

const publicFile = z.object({ id: minionId, signing_key: rawKey, curve_key: rawKey });

export interface GeneratedFiles {
  readonly key: z.output<typeof publicFile>;
  readonly secretPath: string;
  readonly publicPath: string;
}

/** Writes `ID.key` for the minion and `ID.pub` for the master. It replaces neither. */
export async function generateKeyFiles(id: string, folder: string): Promise<GeneratedFiles> {
  if (!minionId.safeParse(id).success) throw new BrineError(`'${id}' is not a valid minion id`);
  const [secretPath, publicPath] = [join(folder, `${id}.key`), join(folder, `${id}.pub`)];
  const taken = [secretPath, publicPath].find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken) throw new BrineError(`${taken} exists; remove it, or give another --gen-keys-dir`);
  const keys = generateMinionKeys();
  const key = { id, signing_key: keys.signing.public, curve_key: keys.curve.public };
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await writeStored(secretPath, KEY_FORMAT, keys);
  await writeStored(publicPath, KEY_FORMAT, key, 0o644);
  return { key, secretPath, publicPath };
}

export function readPublicKeyFile(path: string): Key {
  const key = readText(path).includes('"signing_key"') && readStored(path, KEY_FORMAT, publicFile);
  if (!key) throw new BrineError(`${path} is not a .pub file that brine-key --gen-keys has made`);
  return { ...key, kind: 'brine', status: 'pending' };
}
