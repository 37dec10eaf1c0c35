import { relative, resolve } from 'node:path';
import { isWithin } from '@brine/common/files/is-within.ts';
import { str } from '@brine/common/values/repr.ts';
import type { StateContext } from '../../define/define-state.ts';
import { walk } from '../../host/files/folders.ts';
import type { PathTest } from '../../host/files/path-patterns.ts';
import { expandHome, isFolder } from '../../host/files/status.ts';
import { fileStatesNamed } from './requisites.ts';

class Copied extends Set<string> {}

const copiedKey = (folder: string): string => `file.recurse ${folder}`;

/** Notes what a `file.recurse` puts in a folder, for a later `clean` that requires it. */
export function noteCopied(
  folder: string,
  paths: Iterable<string>,
  { shared }: StateContext,
): void {
  const earlier = shared.get(copiedKey(folder));
  shared.set(
    copiedKey(folder),
    new Copied([...(earlier instanceof Copied ? earlier : []), ...paths]),
  );
}

function requiredPaths(folder: string, context: StateContext): string[] {
  return fileStatesNamed(['require'], context).flatMap((declaration) => {
    const path = resolve(expandHome(str(declaration.get('name') ?? '')));
    if (!isWithin(folder, path)) return [];
    const copied = declaration.get('fun') === 'recurse' && context.shared.get(copiedKey(path));
    if (copied instanceof Copied) return [path, ...copied];
    return isFolder(path) ? [path, ...Array.from(walk(path), (entry) => entry.path)] : [path];
  });
}

export interface Stale {
  readonly all: string[];
  /** The stale paths that are not inside another stale path. */
  readonly outermost: string[];
}

/** What `clean` removes: all but `own`, what required states manage, what is excluded, and their folders. */
export function findStale(
  folder: string,
  own: Iterable<string>,
  excluded: PathTest | undefined,
  context: StateContext,
): Stale {
  const present = Array.from(walk(folder), ({ path }) => path);
  const spared = present.filter((path) => excluded?.(relative(folder, path)));
  const kept = new Set([...own, ...spared, ...requiredPaths(folder, context)]);
  for (const path of kept) kept.add(resolve(path, '..'));
  const all = present.filter((path) => !kept.has(path));
  const stale = new Set(all);
  return { all, outermost: all.filter((path) => !stale.has(resolve(path, '..'))) };
}
