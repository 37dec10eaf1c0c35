import { compareDigits, splitVersion } from '../version.ts';
import type { VersionOrder } from '../system.ts';

/** A tilde sorts before the end of the text, and letters before all other characters. */
function weight(character: string | undefined): number {
  if (character === undefined) return 0;
  if (character === '~') return -1;
  return character.charCodeAt(0) + (/[a-z]/i.test(character) ? 0 : 256);
}

function compareWords(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a[i] === b[i]) i += 1;
  return weight(a[i]) - weight(b[i]);
}

function comparePart(a: string, b: string): number {
  // The split puts non-digits at even indexes, and numbers at odd ones.
  const [left, right] = [a.split(/(\d+)/), b.split(/(\d+)/)];
  for (let i = 0; i < Math.max(left.length, right.length); i += 1) {
    const order = (i % 2 ? compareDigits : compareWords)(left[i] ?? '', right[i] ?? '');
    if (order !== 0) return order;
  }
  return 0;
}

/** The order of deb-version(7). */
export const compareDebVersions: VersionOrder = (a, b) => {
  const [left, right] = [splitVersion(a), splitVersion(b)];
  return (
    compareDigits(left.epoch, right.epoch) ||
    comparePart(left.upstream, right.upstream) ||
    comparePart(left.release, right.release)
  );
};
