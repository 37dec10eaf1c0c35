import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, unlessMissing } from '@brine/common/errors/error.ts';
import { isDiskFull } from '@brine/common/process/full-disk.ts';

/** A file in which a running job lists the cache entries that it uses, so that no other prunes them. */
export class CacheLease {
  readonly #name = `${process.pid}-${randomUUID()}`;
  readonly #held = new Set<string>();

  constructor(private readonly folder: string) {}

  hold(entry: string): void {
    if (this.#held.has(entry)) return;
    try {
      if (this.#held.size === 0) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      appendFileSync(join(this.folder, this.#name), `${entry}\n`);
      this.#held.add(entry);
    } catch (error) {
      // A job whose files are all cached still runs on a full disk, or after emptying the cache.
      if (!isDiskFull(error) && !hasCode(error, 'ENOENT')) throw error;
    }
  }

  release(): void {
    rmSync(join(this.folder, this.#name), { force: true });
  }

  /** Also removes the leases of processes that have died. */
  heldByOthers(): Set<string> {
    const names = unlessMissing(() => readdirSync(this.folder)) ?? [];
    return new Set(
      names.flatMap((name) => {
        const path = join(this.folder, name);
        if (existsSync(`/proc/${Number.parseInt(name)}`))
          return unlessMissing(() => readFileSync(path, 'utf8'))?.split('\n') ?? [];
        rmSync(path, { force: true });
        return [];
      }),
    );
  }
}
