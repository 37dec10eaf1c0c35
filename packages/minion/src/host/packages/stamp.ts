import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { statusOf } from '../files/status.ts';

/** The paths in a folder, sorted. A missing folder has none. */
export function pathsIn(folder: string): string[] {
  return (unlessMissing(() => readdirSync(folder)) ?? []).sort().map((name) => join(folder, name));
}

/** Text that changes when any of these files does. An empty file counts as a missing one. */
export function stampOf(paths: readonly string[]): string {
  return paths
    .flatMap((path) => {
      const stats = statusOf(path);
      return stats?.size ? [`${path} ${stats.ino} ${stats.size} ${stats.mtimeMs}`] : [];
    })
    .join('\n');
}

/** Caches a value until one of the files that it was read from changes. */
export class FileCache<T> {
  #held: { readonly stamp: string; readonly answer: T } | undefined;

  async get(paths: readonly string[], find: () => Promise<T>): Promise<T> {
    const stamp = stampOf(paths);
    if (!stamp || this.#held?.stamp !== stamp) this.#held = { stamp, answer: await find() };
    return this.#held.answer;
  }
}
