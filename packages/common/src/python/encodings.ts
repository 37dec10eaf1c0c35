import { isAscii, isUtf8 } from 'node:buffer';
import { BrineError } from '../errors/error.ts';
import { escapeCharacter } from '../values/repr.ts';
import type { Value } from '../values/value.ts';
import { asText } from './expect.ts';

interface Codec {
  readonly write: (text: string) => Buffer;
  /** Gives U+FFFD for what is not valid. */
  readonly read: (bytes: Buffer) => string;
  readonly unencodable: RegExp;
  readonly isValid: (bytes: Uint8Array) => boolean;
}

const LONE_SURROGATE = /[\ud800-\udfff]/gu;

const native = (name: BufferEncoding): Pick<Codec, 'write' | 'read'> => ({
  write: (text) => Buffer.from(text, name),
  read: (bytes) => bytes.toString(name),
});

const UTF8: Codec = { ...native('utf8'), unencodable: LONE_SURROGATE, isValid: isUtf8 };
const ASCII: Codec = { ...native('latin1'), unencodable: /[^\0-\x7f]/gu, isValid: isAscii };
const LATIN1: Codec = { ...native('latin1'), unencodable: /[^\0-\xff]/gu, isValid: () => true };

/** Bytes are valid if they survive being read and written again. */
function unicodeCodec(write: Codec['write'], read: Codec['read']): Codec {
  const isValid = (bytes: Uint8Array): boolean => write(read(Buffer.from(bytes))).equals(bytes);
  return { write, read, isValid, unencodable: LONE_SURROGATE };
}

function utf16(order: 'le' | 'be'): Codec {
  return unicodeCodec(
    (text) =>
      order === 'le' ? Buffer.from(text, 'utf16le') : Buffer.from(text, 'utf16le').swap16(),
    (bytes) => new TextDecoder(`utf-16${order}`, { ignoreBOM: true }).decode(bytes),
  );
}

function utf32(order: 'LE' | 'BE'): Codec {
  function write(text: string): Buffer {
    const bytes = Buffer.alloc(text.length * 4);
    let end = 0;
    for (const one of text) end = bytes[`writeUInt32${order}`](one.codePointAt(0) ?? 0, end);
    return bytes.subarray(0, end);
  }
  function read(bytes: Buffer): string {
    let text = '';
    for (let at = 0; at < bytes.length; at += 4) {
      const point = at + 4 <= bytes.length ? bytes[`readUInt32${order}`](at) : Infinity;
      const valid = point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
      text += valid ? String.fromCodePoint(point) : '\ufffd';
    }
    return text;
  }
  return unicodeCodec(write, read);
}

const CODECS = new Map<string, Codec>([
  ['utf8', UTF8],
  ['ascii', ASCII],
  ['latin1', LATIN1],
  ['utf16le', utf16('le')],
  ['utf16be', utf16('be')],
  ['utf32le', utf32('LE')],
  ['utf32be', utf32('BE')],
]);

/** The encodings that start with a byte order mark, and what the mark may stand for. */
const MARKED = new Map<string, readonly [usual: string, ...others: string[]]>([
  ['utf8sig', ['utf8']],
  ['utf16', ['utf16le', 'utf16be']],
  ['utf32', ['utf32le', 'utf32be']],
]);
export const BYTE_ORDER_MARK = '\ufeff';

const ALIASES = new Map([
  ['usascii', 'ascii'],
  ['iso88591', 'latin1'],
]);

function normal(encoding: string): string {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, '');
  return ALIASES.get(name) ?? name;
}

export const isMarked = (encoding: string): boolean => MARKED.has(normal(encoding));

/** The encoding's name in `CODECS`. For `utf-16`, the byte order mark of `bytes` picks the order. */
export function unmarked(encoding: string, bytes: Uint8Array = new Uint8Array()): string {
  const orders = MARKED.get(normal(encoding));
  const head = Buffer.from(bytes.subarray(0, 4));
  const fits = (name: string): boolean => codecFor(name).read(head).startsWith(BYTE_ORDER_MARK);
  return orders ? (orders.find(fits) ?? orders[0]) : normal(encoding);
}

function codecFor(encoding: string, bytes?: Uint8Array): Codec {
  const codec = CODECS.get(unmarked(encoding, bytes));
  if (codec) return codec;
  throw new BrineError(`the encoding '${encoding}' is not utf-8, utf-16, utf-32, ascii or latin-1`);
}

export function encode(text: string, encoding = 'utf-8', errors = 'strict'): Uint8Array {
  const { write, unencodable } = codecFor(encoding);
  const encodable = text.replace(unencodable, (character) => {
    if (errors === 'ignore') return '';
    if (errors === 'replace') return '?';
    if (errors === 'backslashreplace') return escapeCharacter(character);
    if (errors === 'xmlcharrefreplace') return `&#${character.codePointAt(0)};`;
    throw new BrineError(`${encoding} cannot encode '${escapeCharacter(character)}'`);
  });
  return write(isMarked(encoding) ? BYTE_ORDER_MARK + encodable : encodable);
}

export function decode(bytes: Uint8Array, encoding = 'utf-8', errors = 'strict'): string {
  const codec = codecFor(encoding, bytes);
  const whole = codec.read(Buffer.from(bytes));
  const text = isMarked(encoding) && whole.startsWith(BYTE_ORDER_MARK) ? whole.slice(1) : whole;
  if (codec.isValid(bytes)) return text;
  if (errors !== 'ignore' && errors !== 'replace') {
    throw new BrineError(`the bytes are not valid ${encoding}`);
  }
  return text.replace(
    codec === ASCII ? ASCII.unencodable : /\ufffd/g,
    errors === 'ignore' ? '' : '\ufffd',
  );
}

/** Reads any bytes, with U+FFFD for bad ones. It also knows the web's encodings, such as cp1252. */
export function lenientDecoder(encoding: string): (bytes: Uint8Array) => string {
  if (CODECS.has(unmarked(encoding))) return (bytes) => decode(bytes, encoding, 'replace');
  const label = encoding.replaceAll('_', '-').replace(/^latin-/i, 'latin');
  const decoder = new TextDecoder(label, { ignoreBOM: true });
  return (bytes) => decoder.decode(bytes);
}

/** Bytes as they are, and text as UTF-8. */
export function asBytes(value: Value): Uint8Array {
  return value instanceof Uint8Array ? value : encode(asText(value));
}
