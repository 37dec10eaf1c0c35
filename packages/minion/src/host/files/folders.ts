import { lstatSync, mkdirSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { checkLinkOwners } from '@brine/common/files/link-owners.ts';
import { makePrivateFolder } from '@brine/common/files/temporary.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { setPermissions, type Permissions } from './permissions.ts';
import { entryAt, isFolder } from './status.ts';

export interface Entry {
  readonly path: string;
  /** From `lstat`, so a symbolic link is not followed. */
  readonly stats: Stats;
  /** 1 for what lies directly in the folder that is walked. */
  readonly depth: number;
}

/** All that lies under `folder`, each folder before what it holds. Links are not followed. */
export function* walk(folder: string, maxDepth = Infinity, depth = 1): Generator<Entry, void> {
  if (depth > maxDepth) return;
  for (const name of (unlessMissing(() => readdirSync(folder)) ?? []).sort(compareText)) {
    const path = join(folder, name);
    const stats = entryAt(path);
    if (!stats && name.includes('\ufffd')) throw new BrineError(`The name of ${path} is not UTF-8`);
    if (!stats) continue;
    yield { path, stats, depth };
    if (stats.isDirectory()) yield* walk(path, maxDepth, depth + 1);
  }
}

/** The folders above a path, nearest first, without `/` or `.`. */
export function* parentsOf(path: string): Generator<string, void> {
  for (let up = dirname(path); up !== dirname(up); up = dirname(up)) yield up;
}

/** Makes a folder and those missing above it, each with `permissions`. */
export function makeFolders(folder: string, permissions: Permissions = {}): void {
  const path = resolve(folder);
  if (isFolder(path)) return;
  if (entryAt(path)) throw new BrineError(`The path ${path} exists and is not a directory`);
  checkLinkOwners(path);
  makeFolders(dirname(path), permissions);
  mkdirSync(path, permissions.mode === undefined ? 0o777 : 0o700);
  setPermissions(path, lstatSync(path), permissions);
}

/** Removes a file, a link or a whole folder. Links are not followed, even with a final slash. */
export function removePath(path: string): void {
  const whole = resolve(path);
  if (whole === '/') throw new BrineError('Refusing to remove "/"');
  rmSync(whole, { recursive: true, force: true });
}

/** Runs `work` with a private temporary folder in `parent`, and removes it afterwards. */
export async function withPrivateFolder<T>(
  parent: string,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = makePrivateFolder(parent);
  try {
    return await work(folder);
  } finally {
    removePath(folder);
  }
}
