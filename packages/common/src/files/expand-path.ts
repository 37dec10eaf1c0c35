import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { unlessMissing } from '../errors/error.ts';
import { globMatcher, isGlob } from '../text/glob.ts';
import { compareText } from '../values/compare.ts';

function entriesMatching(folder: string, pattern: string): string[] {
  const matches = globMatcher(pattern);
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  return names.filter(
    (name) => matches(name) && (pattern.startsWith('.') || !name.startsWith('.')),
  );
}

/** The existing paths that a shell's glob would give, absolute and sorted. */
export function expandPath(pattern: string): string[] {
  let paths = ['/'];
  for (const part of resolve(pattern).split('/')) {
    paths = paths.flatMap((folder) =>
      (isGlob(part) ? entriesMatching(folder, part) : [part]).map((name) => join(folder, name)),
    );
  }
  return paths.filter((path) => existsSync(path)).sort(compareText);
}
