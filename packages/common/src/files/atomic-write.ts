import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

/** Text or bytes, or a function that fills the open temporary file. */
export type Content = string | Uint8Array | ((descriptor: number) => void | Promise<void>);

export interface WriteOptions {
  /** Each is the old file's when absent. A new file's mode follows the umask. */
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
  /** Sees the finished temporary file. If it throws, the old file stays. */
  readonly check?: (temporary: string) => void | Promise<void>;
  /** False for a cache, which need not survive a power cut. */
  readonly durable?: boolean;
}

export function syncFolder(folder: string): void {
  const descriptor = openSync(folder, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Replaces a file whole or not at all. The new content is never open wider than its final mode. */
export async function writeAtomic(
  path: string,
  content: Content,
  { check, durable = true, ...wanted }: WriteOptions = {},
): Promise<void> {
  const old = statSync(path, { throwIfNoEntry: false });
  const mode = wanted.mode ?? (old && old.mode & 0o7777);
  const temporary = join(dirname(path), `.brine-${randomUUID()}`);
  const descriptor = openSync(temporary, 'wx', mode === undefined ? 0o666 : 0o600);
  try {
    try {
      if (typeof content === 'function') await content(descriptor);
      else writeFileSync(descriptor, content);
      const made = fstatSync(descriptor);
      const uid = wanted.uid ?? old?.uid ?? made.uid;
      const gid = wanted.gid ?? old?.gid ?? made.gid;
      // A change of owner clears the setuid bit, so it comes first.
      if (uid !== made.uid || gid !== made.gid) fchownSync(descriptor, uid, gid);
      if (mode !== undefined) fchmodSync(descriptor, mode);
      if (durable) fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    await check?.(temporary);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  if (durable) syncFolder(dirname(path));
}
