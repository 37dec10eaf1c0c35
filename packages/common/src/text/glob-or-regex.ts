import { BrineError } from '../errors/error.ts';
import { compilePattern } from '../regex/pattern.ts';
import { globMatcher } from './glob.ts';

/** Matches a whole text against a pattern that may be a glob or a regular expression. */
export function globOrRegexMatcher(pattern: string): (text: string) => boolean {
  const asGlob = globMatcher(pattern);
  // As a regular expression, the glob `web*` would admit `we`, and `db.lan` admit `db-lan`.
  if (!/[\\^$+|({]|\.[*?]/.test(pattern)) return asGlob;
  try {
    const regex = compilePattern(pattern);
    return (text) => asGlob(text) || Boolean(regex.fullmatch(text));
  } catch (error) {
    if (error instanceof BrineError) return asGlob;
    throw error;
  }
}
