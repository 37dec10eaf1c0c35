import { statSync } from 'node:fs';
import { Limiter } from '@brine/common/async/limiter.ts';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';

/** The names of what is at `path`: itself, where its links end, and one that all its hard links share. */
export function aliasesOf(path: string): string[] {
  try {
    const file = statSync(path, { bigint: true, throwIfNoEntry: false });
    const inode = file?.isFile() && file.nlink > 1 ? [`/\0${file.dev}:${file.ino}`] : [];
    return [path, linkEnd(path), ...inode];
  } catch {
    // The state itself reports a loop of links, or a folder that it may not read.
    return [path];
  }
}

/** Lets the states of a run that edit one file, or a folder and what is in it, do so in turn. */
export const pathLocks = (): Limiter =>
  new Limiter(Infinity, { overlap: (a, b) => isWithin(a, b) || isWithin(b, a) });
