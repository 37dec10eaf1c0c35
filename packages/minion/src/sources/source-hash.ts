import { basename } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { hashFile, type Digest } from '../host/files/digest.ts';
import { redacted } from './request.ts';

const TYPES = new Map([
  [32, 'md5'],
  [40, 'sha1'],
  [56, 'sha224'],
  [64, 'sha256'],
  [96, 'sha384'],
  [128, 'sha512'],
]);

function digestOf(sum: string): Digest | undefined {
  const type = /^[\da-f]+$/i.test(sum) ? TYPES.get(sum.length) : undefined;
  return type ? { type, sum: sum.toLowerCase() } : undefined;
}

/** `sha256=SUM`, or a bare sum, whose length tells its type. */
export function parseDigest(text: string): Digest {
  const [, type, sum = ''] = /^\s*(?:(\w+)\s*[=:]\s*)?(\w*)\s*$/.exec(text) ?? [];
  const digest = digestOf(sum);
  if (!digest) {
    throw new BrineError(
      `Source hash ${redacted(text)} format is invalid. Give a sum (${[...TYPES.values()].join(', ')}), TYPE=SUM, or the path or address of a file of sums.`,
    );
  }
  if (type && type.toLowerCase() !== digest.type) {
    throw new BrineError(
      `Invalid length (${sum.length}) for hash type '${type}'. That is the length of ${digest.type}.`,
    );
  }
  return digest;
}

/** The sum in a file of sums for the first of `names` that it lists, or else its first sum. */
export function findDigest(listing: string, names: readonly string[]): Digest | undefined {
  const entries = listing.split('\n').flatMap((line) => {
    const words = line.split(/[\s*()=]+/);
    const digest =
      words.map(digestOf).find(Boolean) ?? digestOf(/\b[\da-f]{32,}\b/i.exec(line)?.[0] ?? '');
    return digest ? [{ digest, text: ` ${words.join(' ')} ` }] : [];
  });
  const listed = (text: string): Digest | undefined =>
    entries.find((entry) => entry.text.includes(text))?.digest;
  const found = names.map(
    (name) => listed(` ${name} `) ?? listed(` ${basename(name)} `) ?? listed(`/${basename(name)} `),
  );
  return found.find(Boolean) ?? entries[0]?.digest;
}

export function checkDigest(path: string, { type, sum }: Digest, address: string): void {
  const actual = hashFile(path, type);
  if (actual === sum) return;
  throw new BrineError(
    `Specified ${type} checksum for ${redacted(address)} (${sum}) does not match actual checksum (${actual})`,
  );
}
