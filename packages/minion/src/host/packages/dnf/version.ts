import { compareText } from '@brine/common/values/compare.ts';
import type { VersionOrder } from '../system.ts';
import { compareDigits, splitVersion } from '../version.ts';

/** The kinds of segment, oldest first. The empty one is the end of the text. */
const KINDS = [/^~/, /^$/, /^\^/, /^[a-z]/i, /^\d/];

const kindOf = (segment: string): number => KINDS.findIndex((kind) => kind.test(segment));
const segmentsOf = (part: string): string[] => part.match(/\d+|[a-z]+|[~^]/gi) ?? [];

function comparePart(a: string, b: string): number {
  const [left, right] = [segmentsOf(a), segmentsOf(b)];
  for (let i = 0; i < Math.max(left.length, right.length); i += 1) {
    const [x = '', y = ''] = [left[i], right[i]];
    const order = kindOf(x) - kindOf(y) || (/^\d/.test(x) ? compareDigits : compareText)(x, y);
    if (order !== 0) return order;
  }
  return 0;
}

/** rpm's order. A version that names no release stands for any. */
export const compareRpmVersions: VersionOrder = (a, b) => {
  const [left, right] = [splitVersion(a), splitVersion(b)];
  return (
    compareDigits(left.epoch, right.epoch) ||
    comparePart(left.upstream, right.upstream) ||
    (left.release && right.release ? comparePart(left.release, right.release) : 0)
  );
};
