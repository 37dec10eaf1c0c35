// Parses enough of RFC 9580 to identify the keys of a keyring, since gpg may not be installed.
import { createHash } from 'node:crypto';
import { decodeBase64 } from '@brine/common/text/base64.ts';

const ARMOUR = /-----BEGIN PGP PUBLIC KEY BLOCK-----([^]*?)-----END PGP PUBLIC KEY BLOCK-----/g;
const [PUBLIC_KEY, PUBLIC_SUBKEY] = [6, 14];

/** A public key, with its subkeys, names and signatures. */
export interface PublicKey {
  /** Its own and then its subkeys', in hexadecimal capitals. */
  readonly fingerprints: string[];
  readonly packets: Buffer[];
}

/** The tag of the packet that `data` starts with, and the sizes of its header and body. */
function readHeader(data: Buffer): [tag: number, header: number, body: number] | undefined {
  const [first = 0, second = 0, third = 0] = data;
  const sized = (tag: number, at: number, width: number): ReturnType<typeof readHeader> =>
    data.length < at + width ? undefined : [tag, at + width, data.readUIntBE(at, width)];
  if (first < 0x80) return undefined;
  if (first < 0xc0) {
    return (first & 3) === 3 ? undefined : sized((first >> 2) & 15, 1, 2 ** (first & 3));
  }
  const tag = first & 0x3f;
  if (second < 192) return sized(tag, 1, 1);
  if (second < 224) return [tag, 3, (second - 192) * 256 + third + 192];
  return second === 255 ? sized(tag, 2, 4) : undefined;
}

function fingerprintOf(body: Buffer): string {
  const [version = 0] = body;
  const [hash, mark, width] = version > 4 ? ['sha256', 0x95 + version, 4] : ['sha1', 0x99, 2];
  const prefix = Buffer.alloc(1 + width, mark);
  prefix.writeUIntBE(body.length % 256 ** width, 1, width);
  return createHash(hash).update(prefix).update(body).digest('hex').toUpperCase();
}

function withoutArmour(given: Buffer): Buffer {
  const blocks = Array.from(given.toString('latin1').matchAll(ARMOUR), ([, body = '']) =>
    // Headers and the checksum are not part of the data.
    decodeBase64(body.replace(/^.*:.*$|^\s*=.{4}\s*$/gm, '')),
  );
  return blocks.length > 0 ? Buffer.concat(blocks) : given;
}

/** The keys of a keyring, binary or armoured. None if it is anything else, or is cut short. */
export function parseKeys(given: Buffer): PublicKey[] {
  const keys: PublicKey[] = [];
  for (let rest = withoutArmour(given); rest.length > 0;) {
    const [tag, header = 0, size = 0] = readHeader(rest) ?? [];
    if (tag === PUBLIC_KEY) keys.push({ fingerprints: [], packets: [] });
    const [key, end] = [keys.at(-1), header + size];
    if (!key || tag === undefined || end > rest.length) return [];
    if (tag === PUBLIC_KEY || tag === PUBLIC_SUBKEY) {
      key.fingerprints.push(fingerprintOf(rest.subarray(header, end)));
    }
    key.packets.push(rest.subarray(0, end));
    rest = rest.subarray(end);
  }
  return keys;
}

export const binary = (keys: readonly PublicKey[]): Buffer =>
  Buffer.concat(keys.flatMap(({ packets }) => packets));

/** The checksum is optional, but gpg 2.2 misreads some keys that have none. */
function crc24(data: Buffer): Buffer {
  let sum = 0xb704ce;
  for (const byte of data) {
    sum ^= byte << 16;
    for (let bit = 0; bit < 8; bit++) sum = (sum << 1) ^ (sum & 0x800000 ? 0x1864cfb : 0);
  }
  return Buffer.from([sum >> 16, sum >> 8, sum]);
}

export function armoured(keys: readonly PublicKey[]): string {
  const data = binary(keys);
  const lines = data.toString('base64').replace(/.{1,64}/g, '$&\n');
  const body = `${lines}=${crc24(data).toString('base64')}\n`;
  return `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${body}-----END PGP PUBLIC KEY BLOCK-----\n`;
}

/** `id` is a fingerprint, or the 8 or 16 digits that end one (that start one, from version 5 on). */
export function hasId({ fingerprints }: PublicKey, id: string): boolean {
  const digits = id.replace(/^0x/i, '').toUpperCase();
  const names = (whole: string): boolean =>
    whole.length > 40 ? whole.startsWith(digits) : whole.endsWith(digits);
  return digits.length >= 8 && fingerprints.some(names);
}
