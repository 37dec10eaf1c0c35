import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { BrineError } from '../errors/error.ts';
import { runProcess } from '../process/run.ts';

/** A child that is given the `descriptor` holds the lock too, until it ends. */
export type Release = (() => void) & { readonly descriptor: number };

function openLockFile(path: string): number {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return openSync(path, 'a', 0o600);
}

/** Makes the file of a lock ahead of its use. */
export const makeLockFile = (path: string): void => closeSync(openLockFile(path));

/**
 * Node has no flock(2), so `flock` locks a descriptor that this process keeps. The kernel frees the
 * lock when this process dies, however it dies, and the programs that it starts do not inherit it.
 */
async function acquire(path: string, flags: string[]): Promise<Release | undefined> {
  const descriptor = openLockFile(path);
  let held = false;
  try {
    const { code, stderr } = await runProcess(['flock', ...flags, '3'], {
      descriptors: [descriptor],
      env: { PATH: '/usr/bin:/bin' },
    });
    if (stderr.length > 0) throw new BrineError(`cannot lock ${path}: ${stderr.toString().trim()}`);
    held = code === 0;
    return held ? Object.assign(() => closeSync(descriptor), { descriptor }) : undefined;
  } finally {
    if (!held) closeSync(descriptor);
  }
}

/** Takes the lock at `path`, or gives undefined at once when someone holds it. */
export function tryLock(path: string): Promise<Release | undefined> {
  return acquire(path, ['-n']);
}

/** Waits for the lock at `path`, and holds it while `work` runs. */
export async function withLock<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  const release = await acquire(path, []);
  if (!release) throw new BrineError(`the wait for the lock ${path} was interrupted`);
  try {
    return await work();
  } finally {
    release();
  }
}
