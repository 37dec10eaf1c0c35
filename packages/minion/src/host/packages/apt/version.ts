import { compareItems } from '@brine/common/values/compare.ts';
import type { VersionOrder } from '../system.ts';
import { compareDigits, splitVersion } from '../version.ts';

/** A tilde sorts before the end of the text, and letters before all other characters. */
function weight(character: string | undefined): number {
  if (character === undefined) return 0;
  if (character === '~') return -1;
  return character.charCodeAt(0) + (/[a-z]/i.test(character) ? 0 : 256);
}

const compareWords = (a: string, b: string): number =>
  compareItems(a, b, (x, y) => weight(x) - weight(y));

/** The split puts non-digits at even indexes, and numbers at odd ones. */
const comparePart = (a: string, b: string): number =>
  compareItems(a.split(/(\d+)/), b.split(/(\d+)/), (x = '', y = '', i) =>
    (i % 2 ? compareDigits : compareWords)(x, y),
  );

/** The order of deb-version(7). */
export const compareDebVersions: VersionOrder = (a, b) => {
  const [left, right] = [splitVersion(a), splitVersion(b)];
  return (
    compareDigits(left.epoch, right.epoch) ||
    comparePart(left.upstream, right.upstream) ||
    comparePart(left.release, right.release)
  );
};
