import { toValue } from '../values/convert.ts';
import { Dict, Float, integer, type Value } from '../values/value.ts';
import { MAX_DEPTH, MAX_INTEGER_DIGITS } from './limits.ts';
import { Malformed } from './scan.ts';

export const FLOAT_EXTENSION = 1;
export const BIG_INTEGER_EXTENSION = 2;

/** The same keys come in message after message, and finding one costs far less than making it. */
const MAX_RECENT_BYTES = 24;
const RECENT_SLOTS = 4096;
const recentTexts: (string | undefined)[] = Array.from({ length: RECENT_SLOTS });

/** Reads MessagePack from anyone straight into values, within limits of depth and count. */
export class Unpacker {
  #at = 0;
  #nodes = 1;

  constructor(
    private readonly bytes: Buffer,
    private readonly maxNodes: number,
  ) {}

  whole(): Value {
    const value = this.#item(0);
    if (this.#at < this.bytes.length)
      throw new Malformed('the message does not end where it should');
    return value;
  }

  /** Steps over `length` bytes, and gives where they begin. */
  #take(length: number): number {
    const start = this.#at;
    if (start + length > this.bytes.length) throw new Malformed('the message is cut short');
    this.#at += length;
    return start;
  }

  #unsigned(width: number): number {
    return this.bytes.readUIntBE(this.#take(width), width);
  }

  #item(depth: number): Value {
    const { bytes } = this;
    const tag = bytes[this.#take(1)] ?? 0;
    if (tag < 0x80) return tag;
    if (tag < 0x90) return this.#mapping(tag - 0x80, depth);
    if (tag < 0xa0) return this.#list(tag - 0x90, depth);
    if (tag < 0xc0) return this.#text(tag - 0xa0);
    if (tag === 0xc0) return null;
    if (tag === 0xc1) throw new Malformed('the message is not MessagePack');
    if (tag < 0xc4) return tag === 0xc3;
    if (tag < 0xc7) return this.#binary(this.#unsigned(1 << (tag - 0xc4)));
    if (tag < 0xca) return this.#extension(this.#unsigned(1 << (tag - 0xc7)));
    // An integer of over 32 bits is packed as a float.
    if (tag === 0xca) return toValue(bytes.readFloatBE(this.#take(4)));
    if (tag === 0xcb) return toValue(bytes.readDoubleBE(this.#take(8)));
    if (tag < 0xcf) return this.#unsigned(1 << (tag - 0xcc));
    if (tag === 0xcf) return integer(bytes.readBigUInt64BE(this.#take(8)));
    if (tag < 0xd3) return bytes.readIntBE(this.#take(1 << (tag - 0xd0)), 1 << (tag - 0xd0));
    if (tag === 0xd3) return integer(bytes.readBigInt64BE(this.#take(8)));
    if (tag < 0xd9) return this.#extension(1 << (tag - 0xd4));
    if (tag < 0xdc) return this.#text(this.#unsigned(1 << (tag - 0xd9)));
    if (tag < 0xde) return this.#list(this.#unsigned(2 << (tag - 0xdc)), depth);
    if (tag < 0xe0) return this.#mapping(this.#unsigned(2 << (tag - 0xde)), depth);
    return tag - 0x100;
  }

  #admit(items: number, depth: number): void {
    this.#nodes += items;
    if (this.#nodes > this.maxNodes)
      throw new Malformed(`the data has more than ${this.maxNodes} items`);
    if (items > 0 && depth >= MAX_DEPTH)
      throw new Malformed(`the data nests over ${MAX_DEPTH} deep`);
  }

  #list(length: number, depth: number): Value[] {
    this.#admit(length, depth);
    const list: Value[] = [];
    while (list.length < length) list.push(this.#item(depth + 1));
    return list;
  }

  #mapping(size: number, depth: number): Dict {
    this.#admit(2 * size, depth);
    const mapping = new Dict();
    for (let i = 0; i < size; i += 1) {
      const key = this.#item(depth + 1);
      if (key instanceof Dict || Array.isArray(key))
        throw new Malformed('the message holds a list or mapping as a key');
      mapping.set(key, this.#item(depth + 1));
    }
    return mapping;
  }

  #text(length: number): string {
    const { bytes } = this;
    const start = this.#take(length);
    if (length > MAX_RECENT_BYTES) return bytes.toString('utf8', start, this.#at);
    let slot = 0;
    for (let at = start; at < this.#at; at += 1)
      slot = (slot * 31 + (bytes[at] ?? 0)) % RECENT_SLOTS;
    const recent = recentTexts[slot];
    if (recent?.length === length && this.#spells(recent, start)) return recent;
    return (recentTexts[slot] = bytes.toString('utf8', start, this.#at));
  }

  /** Whether `text` is ASCII, and lies at `start`. */
  #spells(text: string, start: number): boolean {
    for (let i = 0; i < text.length; i += 1) {
      const code = text.charCodeAt(i);
      if (code > 0x7f || code !== this.bytes[start + i]) return false;
    }
    return true;
  }

  /** A copy, so that a few bytes do not keep a whole message in memory. */
  #binary(length: number): Uint8Array {
    return Uint8Array.prototype.slice.call(this.bytes, this.#take(length), this.#at);
  }

  #extension(length: number): Value {
    const type = this.#unsigned(1);
    if (type === FLOAT_EXTENSION && length === 8)
      return new Float(this.bytes.readDoubleBE(this.#take(8)));
    if (type !== BIG_INTEGER_EXTENSION)
      throw new Malformed(`the message holds an unknown extension, ${type}`);
    if (length > MAX_INTEGER_DIGITS) throw new Malformed('the message holds too long an integer');
    const [, minus, digits] = /^(-?)([\da-f]+)$/.exec(this.#text(length)) ?? [];
    if (!digits) throw new Malformed('the message holds a malformed integer');
    return integer(BigInt(`0x${digits}`) * (minus ? -1n : 1n));
  }
}
