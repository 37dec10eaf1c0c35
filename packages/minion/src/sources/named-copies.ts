import { rmdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { unlessCode, unlessMissing } from '@brine/common/errors/error.ts';
import { isTemporary } from '@brine/common/files/temporary.ts';
import { CacheLease } from './cache-lease.ts';

/** The disk space that even an empty file takes. */
const FILE_OVERHEAD_BYTES = 4096;

export const copiesFolder = (cachedir: string): string => join(cachedir, 'files');

/**
 * The copies that `cp.cache_file` and its like keep under the files' own names, as one job uses
 * them. A copy's access time is that of its last use.
 */
export class NamedCopies {
  readonly #used = new Set<string>();
  #lease: CacheLease | undefined;
  #grew = false;

  constructor(private readonly config: Pick<MinionConfig, 'cachedir' | 'file_cache_max_mb'>) {}

  /** Runs `write` to update a copy, and protects the copy from pruning until this job ends. */
  async keep(path: string, write: () => Promise<unknown>): Promise<void> {
    this.#lease ??= new CacheLease(join(this.config.cachedir, 'leases'));
    this.#lease.hold(path);
    this.#used.add(path);
    const before = unlessMissing(() => statSync(path));
    await write();
    const { ino, mtime } = statSync(path);
    this.#grew ||= ino !== before?.ino;
    utimesSync(path, new Date(), mtime);
  }

  /** If this job added a copy, prunes the least recently used down to `file_cache_max_mb`. */
  async close(): Promise<void> {
    this.#lease?.release();
    if (!this.#lease || !this.#grew) return;
    const top = copiesFolder(this.config.cachedir);
    const { walk } = await import('../host/files/folders.ts');
    const newestFirst = [...walk(top)]
      .filter(
        ({ path, stats }) =>
          stats.isFile() && !this.#used.has(path) && !isTemporary(basename(path)),
      )
      .sort((a, b) => b.stats.atimeMs - a.stats.atimeMs);
    const held = this.#lease.heldByOthers();
    let room = this.config.file_cache_max_mb * 2 ** 20;
    for (const { path, stats } of newestFirst) {
      const size = stats.size + FILE_OVERHEAD_BYTES;
      if (size <= room) room -= size;
      else if (!held.has(path)) removeWithEmptyParents(path, top);
    }
  }
}

function removeWithEmptyParents(path: string, top: string): void {
  rmSync(path, { force: true });
  unlessCode(['ENOTEMPTY', 'ENOENT'], () => {
    for (let folder = dirname(path); folder !== top; folder = dirname(folder)) rmdirSync(folder);
  });
}
