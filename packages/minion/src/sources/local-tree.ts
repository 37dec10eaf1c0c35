import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { hasCode, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { isDiskFull } from '@brine/common/process/full-disk.ts';
import { fileRoots, type DiskTree } from '@brine/common/trees/roots.ts';
import type { Listing, Snapshot, StateTree, TreeFile } from '@brine/common/trees/tree.ts';

const lineOf = (saltenv: string, name: string): string => JSON.stringify([saltenv, name]);

/**
 * A masterless minion's `file_roots`, as one job sees them. Files are read where they lie, and only
 * their names are kept, for `cp.is_cached`.
 */
export class LocalTree implements StateTree {
  readonly #roots: DiskTree;
  readonly #record: string;
  readonly #used = new Set<string>();
  readonly #discarded = new Set<string>();

  constructor(private readonly config: MinionConfig) {
    this.#roots = fileRoots(config);
    this.#record = join(config.cachedir, 'used-files');
  }

  environments(): Promise<readonly string[]> {
    return this.#roots.environments();
  }

  list(saltenv: string, under?: string): Promise<Listing> {
    return this.#roots.list(saltenv, under);
  }

  snapshot(saltenv: string, under: string): Promise<Snapshot> {
    return this.#roots.snapshot(saltenv, under);
  }

  async find(saltenv: string, name: string): Promise<TreeFile | undefined> {
    const file = this.#roots.locate(saltenv, name)?.file;
    if (!file) return undefined;
    const line = lineOf(saltenv, file.name);
    this.#used.add(line);
    this.#discarded.delete(line);
    return file;
  }

  discard(saltenv: string, name: string): void {
    this.#used.delete(lineOf(saltenv, name));
    this.#discarded.add(lineOf(saltenv, name));
  }

  #usedBefore(): Set<string> {
    return new Set(unlessMissing(() => readFileSync(this.#record, 'utf8'))?.split('\n'));
  }

  async cachedCopy(saltenv: string, name: string): Promise<string | undefined> {
    const line = lineOf(saltenv, name);
    if (this.#discarded.has(line)) return undefined;
    const used = this.#used.has(line) || this.#usedBefore().has(line);
    return used ? this.#roots.locate(saltenv, name)?.file.path : undefined;
  }

  async finish(): Promise<void> {
    if (this.#used.size + this.#discarded.size === 0) return;
    try {
      const before = this.#usedBefore();
      if ([...this.#discarded].some((line) => before.has(line))) {
        const kept = [...before].filter((line) => line && !this.#discarded.has(line));
        const text = kept.map((line) => `${line}\n`).join('');
        await writeAtomic(this.#record, Buffer.from(text), { mode: 0o600, durable: false });
      }
      const added = [...this.#used].filter((line) => !before.has(line));
      if (added.length === 0) return;
      mkdirSync(this.config.cachedir, { recursive: true, mode: 0o700 });
      appendFileSync(this.#record, `${added.join('\n')}\n`, { mode: 0o600 });
    } catch (error) {
      // An unprivileged user may render a tree, but cannot write to the cache.
      if (!isDiskFull(error) && !hasCode(error, 'EACCES', 'EROFS')) throw error;
    }
  }
}
