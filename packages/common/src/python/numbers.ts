import { BrineError } from '../errors/error.ts';
import { floatRepr } from '../values/repr.ts';
import { Float, integer, magnitude, type Value } from '../values/value.ts';
import { toDouble } from './arithmetic.ts';
import { exactRatio, roundedUnits } from './decimal.ts';
import { decode } from './encodings.ts';
import { wrongType } from './expect.ts';
import { checkLimit } from './limits.ts';
import { trim, unicodePattern } from './text.ts';

const DIGITS = String.raw`\d+(?:_\d+)*`;
const FLOAT = new RegExp(
  `^[-+]?(?:${DIGITS}(?:\\.(?:${DIGITS})?)?|\\.${DIGITS})(?:e[-+]?${DIGITS})?$`,
);
const PREFIXES = new Map([
  ['0b', 2],
  ['0o', 8],
  ['0x', 16],
]);

/** A number as typed, trimmed and in lower case, with the digits of any script as ASCII. */
function plainNumber(text: string): string {
  const written = trim(text).toLowerCase();
  if (!/[^\0-\x7f]/.test(written)) return written;
  return written.replace(unicodePattern('\\p{Nd}', 'g'), (digit) => {
    // Each script's digits run from zero, ten to a block.
    const code = digit.codePointAt(0) ?? 0;
    let zero = code;
    while (unicodePattern('\\p{Nd}').test(String.fromCodePoint(zero - 1))) zero -= 1;
    return String((code - zero) % 10);
  });
}

/** Python's `int(text, base)`, or undefined where that fails. */
export function parseInteger(text: string, base = 10): number | bigint | undefined {
  const [, sign, written = ''] = /^([-+]?)(.*)$/s.exec(plainNumber(text)) ?? [];
  const prefixed = PREFIXES.get(written.slice(0, 2));
  const radix = base === 0 ? (prefixed ?? 10) : base;
  const body = prefixed === radix ? written.slice(2).replace(/^_/, '') : written;
  if (!/^[\da-z]+(?:_[\da-z]+)*$/.test(body) || radix < 2 || radix > 36) return undefined;
  if (base === 0 && !prefixed && /^0.*[1-9]/.test(body)) return undefined;
  const digits = Array.from(body.replaceAll('_', ''), (digit) => parseInt(digit, 36));
  if (digits.some((digit) => digit >= radix)) return undefined;
  checkLimit('bits', digits.length * Math.log2(radix));
  const size = digits.reduce((total, digit) => total * BigInt(radix) + BigInt(digit), 0n);
  return integer(sign === '-' ? -size : size);
}

function parseDouble(text: string): number | undefined {
  const written = plainNumber(text);
  if (FLOAT.test(written)) return Number(written.replaceAll('_', ''));
  if (/^[-+]?nan$/.test(written)) return NaN;
  if (!/^[-+]?inf(?:inity)?$/.test(written)) return undefined;
  return written.startsWith('-') ? -Infinity : Infinity;
}

/** Python's `float(value)`, or undefined where that fails. */
export function toFloat(value: Value): Float | undefined {
  const text = value instanceof Uint8Array ? decode(value, 'latin-1') : value;
  const size = typeof text === 'string' ? parseDouble(text) : magnitude(value);
  return size === undefined ? undefined : new Float(toDouble(size));
}

export function truncate(value: number): number | bigint {
  if (!Number.isFinite(value)) throw new BrineError(`${floatRepr(value)} cannot be an integer`);
  return integer(BigInt(Math.trunc(value)));
}

/** Python's `round(value, places)`: halves go to the even neighbour, and the type stays. */
export function round(value: Value, places: number): Value {
  const size = magnitude(value);
  if (size === undefined) throw wrongType('a number', value);
  if (value instanceof Float) {
    if (!Number.isFinite(value.value) || value.value === 0 || places > 400) return value;
    const units = roundedUnits(exactRatio(value.value), places);
    return new Float(Math.sign(value.value) * Number(`${units}e${-places}`));
  }
  if (places >= 0) return size;
  const rounded = roundedUnits([BigInt(size), 1n], places) * 10n ** BigInt(-places);
  return integer(size < 0 ? -rounded : rounded);
}
