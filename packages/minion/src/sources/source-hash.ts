import { BrineError } from '@brine/common/errors/error.ts';
import { hashFile, type Digest } from '../host/files/digest.ts';
import { redacted } from '../host/network/web-address.ts';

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

interface Entry {
  readonly digest: Digest;
  /** The rest of its line, without what only frames a name. Empty for a bare sum. */
  readonly name: string;
}

const SUM = /(?<![\da-z])[\da-f]{32,128}(?![\da-z])/gi;
/** The name of a hash type before its sum, as in `sha256=SUM` or `"sha256": "SUM"`. */
const LABEL = /(?:^|(?<=[\s{"]))(?:md5|sha-?\d+|sha2-\d+)(?:sum)?[\s"]*[=:]?[\s"]*$/i;

/** Reads `SUM  NAME`, `SUM *NAME`, `SUM SIZE NAME`, `NAME SUM` and `TYPE (NAME) = SUM`. */
function entryOf(line: string): Entry[] {
  const sums = [...line.matchAll(SUM)].filter(([sum]) => TYPES.has(sum.length));
  // A name may hold a sum too, but not as a word of its own.
  const isWord = ({ index, 0: sum }: RegExpExecArray): boolean =>
    /^[\s=]?$/.test(line.charAt(index - 1)) && /^\s?$/.test(line.charAt(index + sum.length));
  const found = sums.find(isWord) ?? sums[0];
  const digest = found && digestOf(found[0]);
  if (!digest) return [];
  const before = line.slice(0, found.index).trim();
  const after = line.slice(found.index + found[0].length).trim();
  const name =
    /^[\w-]+ ?\((.*)\) ?=$/.exec(before)?.[1] ??
    (before
      .replace(LABEL, '')
      .replace(/^[\\{"\s]+|[\s:=]$/g, '')
      .trim()
      .replace(/:$/, '') ||
      after.replace(/^\*/, ''));
  if (/^([-\s"',;{}]*|stdin)$/.test(name)) return [{ digest, name: '' }];
  // The first word may be a size, and the last a remark.
  const readings = [name, name.replace(/^\d+\s+/, ''), name.replace(/\s+[#(].*/, '')];
  return readings.map((reading) => ({ digest, name: reading.replace(/^\.\//, '') }));
}

/** The sum on which the entries agree. Of several types, the first. */
function agreed([first, ...rest]: readonly Entry[]): Digest | undefined {
  const { type, sum } = first?.digest ?? {};
  const differs = rest.some(({ digest }) => digest.type === type && digest.sum !== sum);
  return differs ? undefined : first?.digest;
}

/** The entries for a path: those that share the most of its end, as `linux/app` before `app`. */
function entriesFor(entries: readonly Entry[], path: string): Entry[] {
  const parts = path.split('/');
  for (const start of parts.keys()) {
    const end = parts.slice(start).join('/');
    const exact = entries.filter(({ name }) => name === end);
    const found = exact.length > 0 ? exact : entries.filter(({ name }) => name.endsWith(`/${end}`));
    if (end && found.length > 0) return found;
  }
  return [];
}

/**
 * The sum in a file of sums for the first of `names` that it lists. A sum that has no name is taken
 * only from a file that names nothing.
 */
export function findDigest(listing: string, names: readonly string[]): Digest | undefined {
  const entries = listing
    .split('\n')
    .filter((line) => !line.startsWith('#'))
    .flatMap(entryOf);
  if (entries.every(({ name }) => name === '')) return agreed(entries);
  return agreed(
    names.map((name) => entriesFor(entries, name)).find((found) => found.length > 0) ?? [],
  );
}

export function checkDigest(path: string, { type, sum }: Digest, address: string): void {
  const actual = hashFile(path, type);
  if (actual === sum) return;
  throw new BrineError(
    `Specified ${type} checksum for ${redacted(address)} (${sum}) does not match actual checksum (${actual})`,
  );
}
