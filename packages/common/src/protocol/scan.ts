import { BrineError } from '../errors/error.ts';
import { MAX_DEPTH, MAX_INTEGER_DIGITS } from './limits.ts';

/** Bytes from a peer that are not what the protocol allows. */
export class Malformed extends BrineError {}

export const FLOAT_EXTENSION = 1;
export const BIG_INTEGER_EXTENSION = 2;

/** For MessagePack's tags from 0xc0 on: how many bytes follow, or the width of their length. */
const FIXED: Readonly<Record<number, number>> = {
  0xc0: 0,
  0xc2: 0,
  0xc3: 0,
  0xca: 4,
  0xcb: 8,
  0xcc: 1,
  0xcd: 2,
  0xce: 4,
  0xcf: 8,
  0xd0: 1,
  0xd1: 2,
  0xd2: 4,
  0xd3: 8,
};
const SIZED: Readonly<Record<number, number>> = {
  0xc4: 1,
  0xc5: 2,
  0xc6: 4,
  0xd9: 1,
  0xda: 2,
  0xdb: 4,
};

/**
 * Checks MessagePack's outline before it is decoded. msgpackr has no limits of its own, and builds
 * records, RegExps and Sets from extensions whatever its options.
 */
export function scan(bytes: Buffer, maxNodes: number): void {
  const open: number[] = [];
  let [at, remaining, nodes] = [0, 1, 1];

  function read(width: number): number {
    if (at + width > bytes.length) throw new Malformed('the message is cut short');
    at += width;
    return bytes.readUIntBE(at - width, width);
  }
  const skip = (length: number): number => {
    at += length;
    return 0;
  };
  function extension(length: number): number {
    const type = read(1);
    const known = type === FLOAT_EXTENSION ? length === 8 : type === BIG_INTEGER_EXTENSION;
    if (!known) throw new Malformed(`the message holds an unknown extension, ${type}`);
    if (length > MAX_INTEGER_DIGITS) throw new Malformed('the message holds too long an integer');
    return skip(length);
  }
  /** Steps over one item's own bytes, and gives the number of items within it. */
  function item(tag: number): number {
    if (tag < 0x80 || tag >= 0xe0) return 0;
    if (tag < 0x90) return (tag - 0x80) * 2;
    if (tag < 0xa0) return tag - 0x90;
    if (tag < 0xc0) return skip(tag - 0xa0);
    if (tag >= 0xdc) return read(tag % 2 ? 4 : 2) * (tag >= 0xde ? 2 : 1);
    if (tag >= 0xd4 && tag <= 0xd8) return extension(2 ** (tag - 0xd4));
    if (tag >= 0xc7 && tag <= 0xc9) return extension(read(2 ** (tag - 0xc7)));
    const [fixed, width] = [FIXED[tag], SIZED[tag]];
    if (width !== undefined) return skip(read(width));
    if (fixed === undefined) throw new Malformed('the message is not MessagePack');
    return skip(fixed);
  }

  while (remaining > 0) {
    remaining -= 1;
    const inside = item(read(1));
    if (inside > 0) {
      nodes += inside;
      if (nodes > maxNodes) throw new Malformed(`the data has more than ${maxNodes} items`);
      if (open.push(remaining) > MAX_DEPTH)
        throw new Malformed(`the data nests over ${MAX_DEPTH} deep`);
      remaining = inside;
    }
    while (remaining === 0 && open.length > 0) remaining = open.pop() ?? 0;
  }
  if (at !== bytes.length) throw new Malformed('the message does not end where it should');
}
