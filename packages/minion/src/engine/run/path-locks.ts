import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '../../host/files/folders.ts';

interface Claim {
  readonly paths: readonly string[];
  readonly done: Promise<unknown>;
}

function resolved(path: string): string {
  try {
    return linkEnd(path);
  } catch {
    // The state itself reports a loop of links, or a folder that it may not read.
    return path;
  }
}

const overlap = (a: string, b: string): boolean => isWithin(a, b) || isWithin(b, a);

/** Lets the states of a run that edit one file, or a folder and what is in it, do so in turn. */
export class PathLocks {
  readonly #claims = new Set<Claim>();

  /** Does `work` once all earlier work on these paths has ended. */
  async hold<T>(written: readonly string[], work: () => Promise<T>): Promise<T> {
    const paths = written.flatMap((path) => [path, resolved(path)]);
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
