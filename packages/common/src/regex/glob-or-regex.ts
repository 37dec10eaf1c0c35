import { unlessInvalid } from '../errors/error.ts';
import { globMatcher } from '../text/glob.ts';
import { compilePattern } from './pattern.ts';

/** Matches a whole text against a pattern that may be a glob or a regular expression. */
export function globOrRegexMatcher(pattern: string): (text: string) => boolean {
  const asGlob = globMatcher(pattern);
  // As a regular expression, the glob `web*` would admit `we`, and `db.lan` admit `db-lan`.
  if (!/[\\^$+|({]|\.[*?]/.test(pattern)) return asGlob;
  const regex = unlessInvalid(() => compilePattern(pattern));
  return (text) => asGlob(text) || Boolean(regex?.fullmatch(text));
}
