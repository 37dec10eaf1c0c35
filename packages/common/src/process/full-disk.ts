import { statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { hasCode, unlessCode } from '../errors/error.ts';

/** Takes what has no room on the disk. It is memory, so it is for small, short-lived files. */
export const MEMORY_FOLDER = '/dev/shm';

const DISK_FULL = ['ENOSPC', 'EDQUOT'];
const LEAST_BYTES = 2 ** 20;
const LEAST_INODES = 64;

export const isDiskFull = (error: unknown): boolean => hasCode(error, ...DISK_FULL);

/** For a write that may be left out, so that the job which frees a disk can run. */
export function unlessDiskFull(write: () => void): void {
  unlessCode(DISK_FULL, write);
}

/** The folder for Brine's own temporary files: the system's, unless that is full. */
export function scratchFolder(): string {
  const { bavail, bsize, files, ffree } = statfsSync(tmpdir());
  // btrfs has no fixed number of inodes, and gives 0 for both.
  const isFull = bavail * bsize < LEAST_BYTES || (files > 0 && ffree < LEAST_INODES);
  return isFull ? MEMORY_FOLDER : tmpdir();
}
