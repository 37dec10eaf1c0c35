import { repr } from '../values/repr.ts';
import { Float, Opaque } from '../values/value.ts';
import { BIG_INTEGER_EXTENSION, FLOAT_EXTENSION } from './unpacker.ts';

/** Most messages fit. */
const FIRST_BYTES = 256;

/** MessagePack's tags for a number or length of 1, 2 and 4 bytes. A list or mapping has none for 1. */
type Tags = readonly [number | undefined, number, number];
const UNSIGNED: Tags = [0xcc, 0xcd, 0xce];
const TEXT: Tags = [0xd9, 0xda, 0xdb];
const BINARY: Tags = [0xc4, 0xc5, 0xc6];
const EXTENSION: Tags = [0xc7, 0xc8, 0xc9];
const LIST: Tags = [undefined, 0xdc, 0xdd];
const MAPPING: Tags = [undefined, 0xde, 0xdf];

/** Writes values as MessagePack, each in its shortest form, since signatures cover the bytes. */
export class Packer {
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #at = 0;

  whole(data: unknown): Buffer {
    this.#item(data);
    return this.#bytes.subarray(0, this.#at);
  }

  /** Makes room for `length` more bytes, and gives the buffer that has it. */
  #room(length: number): Buffer {
    if (this.#at + length <= this.#bytes.length) return this.#bytes;
    const larger = Buffer.allocUnsafe(2 * this.#at + length + FIRST_BYTES);
    this.#bytes.copy(larger, 0, 0, this.#at);
    return (this.#bytes = larger);
  }

  #byte(byte: number): void {
    this.#room(1)[this.#at++] = byte;
  }

  #sized([one, two, four]: Tags, size: number): void {
    const short = one !== undefined && size < 2 ** 8;
    this.#byte(short ? one : size < 2 ** 16 ? two : four);
    const width = short ? 1 : size < 2 ** 16 ? 2 : 4;
    this.#at = this.#room(width).writeUIntBE(size, this.#at, width);
  }

  #item(data: unknown): void {
    if (typeof data === 'string') this.#text(data);
    else if (typeof data === 'number') this.#number(data);
    else if (typeof data === 'boolean') this.#byte(data ? 0xc3 : 0xc2);
    else if (typeof data === 'bigint') this.#bigInteger(data);
    else if (typeof data !== 'object' || data === null) this.#byte(0xc0);
    else if (data instanceof Map) this.#mapping(data, data.size);
    else if (Array.isArray(data)) this.#list(data);
    else if (data instanceof Uint8Array) this.#binary(data);
    else if (data instanceof Float) this.#double([0xd7, FLOAT_EXTENSION], data.value);
    else if (data instanceof Opaque) this.#item(data.toData());
    else {
      const fields = Object.entries(data).filter(([, item]) => item !== undefined);
      this.#mapping(fields, fields.length);
    }
  }

  #number(value: number): void {
    if (!Number.isInteger(value) || value >= 2 ** 32 || value < -(2 ** 31))
      this.#double([0xcb], value);
    else if (value >= 0x80) this.#sized(UNSIGNED, value);
    else if (value >= -0x20) this.#byte(value & 0xff);
    else {
      const step = value >= -(2 ** 7) ? 0 : value >= -(2 ** 15) ? 1 : 2;
      this.#byte(0xd0 + step);
      this.#at = this.#room(4).writeIntBE(value, this.#at, 1 << step);
    }
  }

  #double(lead: readonly number[], value: number): void {
    for (const byte of lead) this.#byte(byte);
    this.#at = this.#room(8).writeDoubleBE(value, this.#at);
  }

  #bigInteger(value: bigint): void {
    const digits = value.toString(16);
    this.#sized(EXTENSION, digits.length);
    this.#byte(BIG_INTEGER_EXTENSION);
    this.#at += this.#room(digits.length).write(digits, this.#at);
  }

  #text(text: string): void {
    if (text.length < 32 && this.#shortAscii(text)) return;
    const length = Buffer.byteLength(text);
    if (length < 32) this.#byte(0xa0 + length);
    else this.#sized(TEXT, length);
    this.#at += this.#room(length).write(text, this.#at);
  }

  /** Far quicker than a call out of JavaScript. False if the text is not ASCII. */
  #shortAscii(text: string): boolean {
    const bytes = this.#room(1 + text.length);
    let at = this.#at;
    bytes[at++] = 0xa0 + text.length;
    for (let i = 0; i < text.length; i += 1) {
      const code = text.charCodeAt(i);
      if (code > 0x7f) return false;
      bytes[at++] = code;
    }
    this.#at = at;
    return true;
  }

  #binary(bytes: Uint8Array): void {
    this.#sized(BINARY, bytes.length);
    this.#room(bytes.length).set(bytes, this.#at);
    this.#at += bytes.length;
  }

  #list(items: readonly unknown[]): void {
    if (items.length < 16) this.#byte(0x90 + items.length);
    else this.#sized(LIST, items.length);
    for (const item of items) this.#item(item);
  }

  #mapping(entries: Iterable<readonly [unknown, unknown]>, size: number): void {
    if (size < 16) this.#byte(0x80 + size);
    else this.#sized(MAPPING, size);
    for (const [key, item] of entries) {
      // A tuple would come back as a list, which cannot be a key.
      this.#item(Array.isArray(key) ? repr(key) : key);
      this.#item(item);
    }
  }
}
