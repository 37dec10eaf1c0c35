import { compilePattern } from '@brine/common/regex/pattern.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { unlessBlank } from '../parameters.ts';

export type PathTest = (relativePath: string) => boolean;

function patternTest(pattern: string): PathTest {
  if (!pattern.startsWith('E@')) return globMatcher(pattern);
  return (path) => compilePattern(pattern.slice(2)).search(path) !== undefined;
}

/** Globs, or regular expressions after `E@`. */
export const pathPatterns = unlessBlank(oneOrMany(scalarText)).transform(
  (patterns = []): PathTest | undefined => {
    const tests = patterns.map(patternTest);
    return tests.length > 0 ? (path) => tests.some((test) => test(path)) : undefined;
  },
);
