// Modules that a full disk has no room for. They last for one job, which has its process to itself.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { MEMORY_FOLDER } from '@brine/common/process/full-disk.ts';

let cachedir: string | undefined;

/** The kinds whose current modules are in memory, and not in the minion's cache. */
export const overflowed = new Set<string>();

/** Stands in for the minion's cache. */
export function overflowCache(): { cachedir: string } {
  cachedir ??= mkdtempSync(join(MEMORY_FOLDER, 'brine-modules-'));
  return { cachedir };
}

export function dropOverflow(): void {
  if (cachedir !== undefined) rmSync(cachedir, { recursive: true, force: true });
  cachedir = undefined;
  overflowed.clear();
}
