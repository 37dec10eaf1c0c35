import { isAscii, isUtf8 } from 'node:buffer';
import { BrineError } from '../../errors/error.ts';
import { escapeCharacter } from '../../values/repr.ts';
import type { Value } from '../../values/value.ts';
import { asText } from './expect.ts';

interface Codec {
  readonly name: BufferEncoding;
  readonly unencodable: RegExp;
  readonly isValid: (bytes: Uint8Array) => boolean;
}

const LONE_SURROGATE = /[\ud800-\udfff]/gu;
const UTF8: Codec = { name: 'utf8', unencodable: LONE_SURROGATE, isValid: isUtf8 };
const ASCII: Codec = { name: 'latin1', unencodable: /[^\0-\x7f]/gu, isValid: isAscii };
const LATIN1: Codec = { name: 'latin1', unencodable: /[^\0-\xff]/gu, isValid: () => true };
const CODECS = new Map<string, Codec>([
  ['utf8', UTF8],
  ['ascii', ASCII],
  ['usascii', ASCII],
  ['latin1', LATIN1],
  ['iso88591', LATIN1],
  ['utf16le', { name: 'utf16le', unencodable: LONE_SURROGATE, isValid: (b) => b.length % 2 === 0 }],
]);

const codecNamed = (encoding: string): Codec | undefined =>
  CODECS.get(encoding.toLowerCase().replace(/[-_ ]/g, ''));

export const isEncoding = (encoding: string): boolean => codecNamed(encoding) !== undefined;

function codecFor(encoding: string): Codec {
  const codec = codecNamed(encoding);
  if (codec) return codec;
  throw new BrineError(`the encoding '${encoding}' is not utf-8, ascii, latin-1 or utf-16-le`);
}

export function encode(text: string, encoding = 'utf-8', errors = 'strict'): Uint8Array {
  const { name, unencodable } = codecFor(encoding);
  const encodable = text.replace(unencodable, (character) => {
    if (errors === 'ignore') return '';
    if (errors === 'replace') return '?';
    if (errors === 'backslashreplace') return escapeCharacter(character);
    if (errors === 'xmlcharrefreplace') return `&#${character.codePointAt(0)};`;
    throw new BrineError(`${encoding} cannot encode '${escapeCharacter(character)}'`);
  });
  return Buffer.from(encodable, name);
}

export function decode(bytes: Uint8Array, encoding = 'utf-8', errors = 'strict'): string {
  const codec = codecFor(encoding);
  const text = Buffer.from(bytes).toString(codec.name);
  if (codec.isValid(bytes)) return text;
  if (errors !== 'ignore' && errors !== 'replace') {
    throw new BrineError(`the bytes are not valid ${encoding}`);
  }
  return text.replace(
    codec === ASCII ? ASCII.unencodable : /\ufffd/g,
    errors === 'ignore' ? '' : '\ufffd',
  );
}

/** Bytes as they are, and text as UTF-8. */
export function asBytes(value: Value): Uint8Array {
  return value instanceof Uint8Array ? value : encode(asText(value));
}
