import type { SharedConfig } from '../config/shared.ts';
import { compilePattern } from '../regex/pattern.ts';
import { globMatcher } from '../text/glob.ts';
import { Roots } from './roots.ts';

/** The state tree that a config describes. */
export function fileRoots(config: SharedConfig): Roots {
  const globs = config.file_ignore_glob.map(globMatcher);
  const patterns = config.file_ignore_regex.map((pattern) => compilePattern(pattern));
  const hides = (name: string): boolean =>
    globs.some((matches) => matches(name)) || patterns.some((pattern) => pattern.search(name));
  // People write these for names in the tree and for full paths, as in `*/.git/*`.
  return new Roots(config.file_roots, { ignored: (name) => hides(name) || hides(`/${name}`) });
}
