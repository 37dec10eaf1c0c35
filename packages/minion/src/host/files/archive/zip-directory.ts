import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { BrineError, hasCode } from '@brine/common/errors/error.ts';

/** One file of a zip archive, as PKWARE's APPNOTE.TXT lays it out. */
export interface ZipEntry {
  readonly name: string;
  readonly encrypted: boolean;
  readonly method: number;
  readonly crc: number;
  /** Its Unix type and permissions, or 0 where the archive has none. */
  readonly mode: number;
  /** Where its packed bytes lie. */
  readonly start: number;
  readonly packedSize: number;
}

type Read = (at: number, size: number) => Buffer;

const END = Buffer.from('PK\x05\x06');
const END_64_LOCATOR = 0x07064b50;
const ENTRY = 0x02014b50;
const OVERFLOWED = 0xffffffff;
const MAX_DIRECTORY_BYTES = 256 * 2 ** 20;

class NotZip extends Error {}

function readDirectory(read: Read, fileSize: number): Buffer {
  const tail = read(Math.max(0, fileSize - 2 ** 16 - 42), 2 ** 16 + 42);
  const end = tail.lastIndexOf(END);
  if (end === -1) throw new NotZip();
  let [size, start] = [tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
  if (end >= 20 && tail.readUInt32LE(end - 20) === END_64_LOCATOR) {
    const record = read(Number(tail.readBigUInt64LE(end - 12)), 56);
    [size, start] = [Number(record.readBigUInt64LE(40)), Number(record.readBigUInt64LE(48))];
  }
  if (size > MAX_DIRECTORY_BYTES || start + size > fileSize) throw new NotZip();
  return read(start, size);
}

/** Each of `numbers` that overflowed has its true value, in turn, in the extra field with ID 1. */
function widened(numbers: number[], extra: Buffer): number[] {
  if (!numbers.includes(OVERFLOWED)) return numbers;
  let at = 0;
  while (extra.readUInt16LE(at) !== 1) at += 4 + extra.readUInt16LE(at + 2);
  at -= 4;
  return numbers.map((number) =>
    number === OVERFLOWED ? Number(extra.readBigUInt64LE((at += 8))) : number,
  );
}

function* entriesOf(directory: Buffer, read: Read): Generator<ZipEntry, void> {
  for (let rest = directory; rest.length > 0;) {
    if (rest.readUInt32LE(0) !== ENTRY) throw new NotZip();
    const nameEnd = 46 + rest.readUInt16LE(28);
    const extraEnd = nameEnd + rest.readUInt16LE(30);
    const numbers = [24, 20, 42].map((at) => rest.readUInt32LE(at));
    const [, packedSize = 0, offset = 0] = widened(numbers, rest.subarray(nameEnd, extraEnd));
    const header = read(offset, 30);
    yield {
      name: rest.toString('utf8', 46, nameEnd),
      encrypted: (rest.readUInt16LE(8) & 1) !== 0,
      method: rest.readUInt16LE(10),
      crc: rest.readUInt32LE(16),
      mode: rest.readUInt16LE(40),
      start: offset + 30 + header.readUInt16LE(26) + header.readUInt16LE(28),
      packedSize,
    };
    rest = rest.subarray(extraEnd + rest.readUInt16LE(32));
  }
}

export function readZipEntries(path: string): ZipEntry[] {
  const descriptor = openSync(path, 'r');
  const read: Read = (at, size) => {
    const bytes = Buffer.alloc(size);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, size, at));
  };
  try {
    return [...entriesOf(readDirectory(read, fstatSync(descriptor).size), read)];
  } catch (error) {
    if (
      !(error instanceof NotZip) &&
      !hasCode(error, 'ERR_OUT_OF_RANGE', 'ERR_BUFFER_OUT_OF_BOUNDS')
    )
      throw error;
    throw new BrineError(`${path} is not a ZIP file`);
  } finally {
    closeSync(descriptor);
  }
}
