import { statSync } from 'node:fs';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '../../host/files/folders.ts';

interface Claim {
  readonly paths: readonly string[];
  readonly done: Promise<unknown>;
}

/** The other names of what is at `path`: where its links end, and one that all its hard links share. */
function aliasesOf(path: string): string[] {
  try {
    const file = statSync(path, { bigint: true, throwIfNoEntry: false });
    const inode = file?.isFile() && file.nlink > 1 ? [`/\0${file.dev}:${file.ino}`] : [];
    return [linkEnd(path), ...inode];
  } catch {
    // The state itself reports a loop of links, or a folder that it may not read.
    return [];
  }
}

const overlap = (a: string, b: string): boolean => isWithin(a, b) || isWithin(b, a);

/** Lets the states of a run that edit one file, or a folder and what is in it, do so in turn. */
export class PathLocks {
  readonly #claims = new Set<Claim>();

  /** Does `work` once all earlier work on these paths has ended. */
  async hold<T>(written: readonly string[], work: () => Promise<T>): Promise<T> {
    const paths = written.flatMap((path) => [path, ...aliasesOf(path)]);
    const earlier = [...this.#claims]
      .filter((claim) => claim.paths.some((held) => paths.some((path) => overlap(held, path))))
      .map(({ done }) => done);
    const done = Promise.allSettled(earlier).then(work);
    const claim = { paths, done };
    this.#claims.add(claim);
    try {
      return await done;
    } finally {
      this.#claims.delete(claim);
    }
  }
}
