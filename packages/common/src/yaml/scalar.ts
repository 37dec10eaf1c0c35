import { BrineError } from '../errors/error.ts';
import { MAX_DIGITS, TOO_MANY_DIGITS } from '../values/limits.ts';
import { Float, integer, type Scalar } from '../values/value.ts';

export type ScalarType =
  'str' | 'null' | 'bool' | 'int' | 'float' | 'timestamp' | 'merge' | 'value';

const TRUE_WORDS = ['true', 'yes', 'on'];
const FALSE_WORDS = ['false', 'no', 'off'];

function spellings(words: string[], type: ScalarType): [string, ScalarType][] {
  return words
    .flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])
    .map((word) => [word, type]);
}

const WORDS = new Map<string, ScalarType>([
  ...spellings([...TRUE_WORDS, ...FALSE_WORDS], 'bool'),
  ...spellings(['', '~', 'null'], 'null'),
  ['<<', 'merge'],
  ['=', 'value'],
]);
const LONGEST_WORD = 5;

const INT = /^[-+]?(?:[1-9][\d_]*(?::[0-5]?\d)*|0[0-7_]*|0b[01_]+|0x[\da-fA-F_]+)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const TIMESTAMP =
  /^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;

/** The type that YAML 1.1, as Salt reads it, gives to unquoted text. */
export function implicitType(text: string): ScalarType {
  const first = text.charAt(0);
  if (first < '+' || first > '9') return (text.length <= LONGEST_WORD && WORDS.get(text)) || 'str';
  if (INT.test(text)) return 'int';
  if (FLOAT.test(text)) return 'float';
  return TIMESTAMP.test(text) ? 'timestamp' : 'str';
}

function splitSign(text: string): [negative: boolean, digits: string] {
  if (text.length > MAX_DIGITS) throw new BrineError(TOO_MANY_DIGITS);
  const bare = text.trim().replaceAll('_', '');
  return [bare.startsWith('-'), bare.replace(/^[-+]/, '')];
}

function readInt(text: string, octal: boolean): Scalar | undefined {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  const [negative, digits] = splitSign(text);
  let size: bigint;
  // Salt drops a leading zero so that `mode: 0644` keeps its digits, but not after a sign.
  if (/^0[0-7]+$/.test(digits) && (octal || !text.startsWith('0'))) size = BigInt(`0o${digits}`);
  else if (/^(?:0b[01]+|0x[\da-fA-F]+)$/.test(digits)) size = BigInt(digits);
  else if (!/^\d+(?::\d+)*$/.test(digits)) return undefined;
  else size = digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return integer(negative ? -size : size);
}

function readFloat(text: string): Scalar | undefined {
  const [negative, digits] = splitSign(text.toLowerCase());
  if (/^\.?nan$/.test(digits)) return new Float(NaN);
  const parts = digits.replace(/^\.?inf$/, 'Infinity').split(':');
  const size = parts.reverse().reduce((sum, part, i) => sum + Number(part) * 60 ** i, 0);
  if (Number.isNaN(size) || /^$|^0[box]/.test(digits)) return undefined;
  return new Float(negative ? -size : size);
}

function readBool(text: string): Scalar | undefined {
  const word = text.toLowerCase();
  return TRUE_WORDS.includes(word) || (FALSE_WORDS.includes(word) ? false : undefined);
}

/** `text` as a value of a standard type, or undefined when it is not one. Dates stay text. */
export function readScalar(type: string, text: string, octal: boolean): Scalar | undefined {
  switch (type) {
    case 'str':
    case 'python/unicode':
    case 'timestamp':
    case 'merge':
    case 'value':
      return text;
    case 'null':
      return null;
    case 'bool':
      return readBool(text);
    case 'int':
      return readInt(text, octal);
    case 'float':
      return readFloat(text);
    case 'binary':
      return Buffer.from(text, 'base64');
    default:
      return undefined;
  }
}
