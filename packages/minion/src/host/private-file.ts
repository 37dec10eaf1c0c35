import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { scratchFolder } from '@brine/common/process/full-disk.ts';
import type { User } from './accounts/lookup.ts';

export interface PrivateFile {
  readonly content: string | Uint8Array;
  readonly mode: number;
  /** This process's user when absent. */
  readonly owner?: User;
  readonly folder?: string;
  readonly extension?: string;
}

/** Writes a file for a program to use, under a name that nobody can guess. Gives its path. */
export async function writePrivateFile(file: PrivateFile): Promise<string> {
  const { content, mode, owner, folder = scratchFolder(), extension = '' } = file;
  const path = join(folder, `brine-${randomUUID()}${extension}`);
  await writeAtomic(path, content, { mode, uid: owner?.uid, durable: false });
  return path;
}

export async function withPrivateFile<T>(
  file: PrivateFile,
  work: (path: string) => Promise<T>,
): Promise<T> {
  const path = await writePrivateFile(file);
  try {
    return await work(path);
  } finally {
    rmSync(path, { force: true });
  }
}
