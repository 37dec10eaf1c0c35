import { BrineError } from '../errors/error.ts';
import { MAX_DEPTH, MAX_INTEGER_DIGITS } from './limits.ts';

/** Bytes from a peer that are not what the protocol allows. */
export class Malformed extends BrineError {}

export const FLOAT_EXTENSION = 1;
export const BIG_INTEGER_EXTENSION = 2;

/** Walks MessagePack's outline, and builds nothing. */
class Scan {
  #at = 0;
  #nodes = 1;

  constructor(
    private readonly bytes: Buffer,
    private readonly maxNodes: number,
  ) {}

  all(): void {
    this.#items(1, 0);
    if (this.#at !== this.bytes.length)
      throw new Malformed('the message does not end where it should');
  }

  #items(count: number, depth: number): void {
    for (let i = 0; i < count; i += 1) {
      const inside = this.#item(this.#read(1));
      if (inside === 0) continue;
      this.#nodes += inside;
      if (this.#nodes > this.maxNodes)
        throw new Malformed(`the data has more than ${this.maxNodes} items`);
      if (depth === MAX_DEPTH) throw new Malformed(`the data nests over ${MAX_DEPTH} deep`);
      this.#items(inside, depth + 1);
    }
  }

  /** Steps over one item's own bytes, and gives the number of items within it. */
  #item(tag: number): number {
    if (tag < 0x80 || tag >= 0xe0) return 0;
    if (tag < 0x90) return (tag - 0x80) * 2;
    if (tag < 0xa0) return tag - 0x90;
    if (tag < 0xc0) return this.#skip(tag - 0xa0);
    if (tag >= 0xdc) return this.#read(tag % 2 ? 4 : 2) * (tag >= 0xde ? 2 : 1);
    if (tag >= 0xd9) return this.#skip(this.#read(1 << (tag - 0xd9)));
    if (tag >= 0xd4) return this.#extension(1 << (tag - 0xd4));
    if (tag >= 0xd0) return this.#skip(1 << (tag - 0xd0));
    if (tag >= 0xcc) return this.#skip(1 << (tag - 0xcc));
    if (tag >= 0xca) return this.#skip(4 << (tag - 0xca));
    if (tag >= 0xc7) return this.#extension(this.#read(1 << (tag - 0xc7)));
    if (tag >= 0xc4) return this.#skip(this.#read(1 << (tag - 0xc4)));
    if (tag === 0xc1) throw new Malformed('the message is not MessagePack');
    return 0;
  }

  #read(width: number): number {
    if (this.#at + width > this.bytes.length) throw new Malformed('the message is cut short');
    let value = 0;
    for (let i = 0; i < width; i += 1) value = value * 256 + (this.bytes[this.#at++] ?? 0);
    return value;
  }

  #skip(length: number): 0 {
    this.#at += length;
    return 0;
  }

  #extension(length: number): 0 {
    const type = this.#read(1);
    const known = type === FLOAT_EXTENSION ? length === 8 : type === BIG_INTEGER_EXTENSION;
    if (!known) throw new Malformed(`the message holds an unknown extension, ${type}`);
    if (length > MAX_INTEGER_DIGITS) throw new Malformed('the message holds too long an integer');
    return this.#skip(length);
  }
}

/**
 * Checks MessagePack's outline before it is decoded. msgpackr has no limits of its own, and builds
 * records, RegExps and Sets from extensions whatever its options.
 */
export const scan = (bytes: Buffer, maxNodes: number): void => new Scan(bytes, maxNodes).all();
