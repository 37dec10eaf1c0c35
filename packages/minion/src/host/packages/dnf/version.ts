import { compareItems, compareText } from '@brine/common/values/compare.ts';
import type { VersionOrder } from '../system.ts';
import { compareDigits, splitVersion } from '../version.ts';

/** The kinds of segment, oldest first. The empty one is the end of the text. */
const KINDS = [/^~/, /^$/, /^\^/, /^[a-z]/i, /^\d/];

const kindOf = (segment: string): number => KINDS.findIndex((kind) => kind.test(segment));
const segmentsOf = (part: string): string[] => part.match(/\d+|[a-z]+|[~^]/gi) ?? [];

const compareSegments = (a = '', b = ''): number =>
  kindOf(a) - kindOf(b) || (/^\d/.test(a) ? compareDigits : compareText)(a, b);

const comparePart = (a: string, b: string): number =>
  compareItems(segmentsOf(a), segmentsOf(b), compareSegments);

/** rpm's order. A version that names no release stands for any. */
export const compareRpmVersions: VersionOrder = (a, b) => {
  const [left, right] = [splitVersion(a), splitVersion(b)];
  return (
    compareDigits(left.epoch, right.epoch) ||
    comparePart(left.upstream, right.upstream) ||
    (left.release && right.release ? comparePart(left.release, right.release) : 0)
  );
};
