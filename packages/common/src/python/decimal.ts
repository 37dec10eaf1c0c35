import { BrineError } from '../errors/error.ts';
import { floatRepr } from '../values/repr.ts';
import { checkLimit } from './limits.ts';

// JavaScript's `toFixed` rounds halves up and stops at 1e21. Python rounds the exact value to even.

export function exactRatio(value: number): [numerator: bigint, denominator: bigint] {
  if (!Number.isFinite(value)) throw new BrineError(`${floatRepr(value)} is not a finite number`);
  let [scaled, doublings] = [value, 0n];
  while (!Number.isInteger(scaled)) [scaled, doublings] = [scaled * 2, doublings + 1n];
  return [BigInt(scaled), 1n << doublings];
}

/** The size of a fraction in units of `10 ** -places`, with a half going to the even neighbour. */
export function roundedUnits([top, bottom]: [bigint, bigint], places: number): bigint {
  checkLimit('bits', Math.abs(places) * 4);
  const scale = 10n ** BigInt(Math.abs(places));
  const size = top < 0n ? -top : top;
  const [a, b] = places >= 0 ? [size * scale, bottom] : [size, bottom * scale];
  const [units, twiceRest] = [a / b, (a % b) * 2n];
  return twiceRest > b || (twiceRest === b && units % 2n === 1n) ? units + 1n : units;
}

function fixed(size: number, places: number): string {
  const digits = String(roundedUnits(exactRatio(size), places)).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

function scientific(size: number, places: number): [mantissa: string, exponent: number] {
  let exponent = Number(size.toExponential(20).split('e')[1]);
  let digits = String(roundedUnits(exactRatio(size), places - exponent)).padStart(places + 1, '0');
  if (digits.length > places + 1) [digits, exponent] = [digits.slice(0, -1), exponent + 1];
  return [places === 0 ? digits : `${digits[0]}.${digits.slice(1)}`, exponent];
}

const exponentText = (exponent: number): string =>
  `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;

const withoutZeros = (digits: string): string =>
  digits.includes('.') ? digits.replace(/\.?0*$/, '') : digits;

/**
 * A float without its sign, in the style `e`, `f` or `g`, or with no style as `format` writes it.
 * `alternate` is the `#` flag, which keeps the point and the zeros after it.
 */
export function floatDigits(
  size: number,
  style: string,
  precision: number | undefined,
  alternate: boolean,
): string {
  if (!Number.isFinite(size)) return floatRepr(size);
  const pointed = (digits: string): string =>
    alternate && !digits.includes('.') ? digits.replace(/(?=e|$)/, '.') : digits;
  if (style === '' && precision === undefined) return pointed(floatRepr(size));
  const places = precision ?? 6;
  if (style === 'f') return pointed(fixed(size, places));
  const significant = style === 'e' ? places + 1 : Math.max(1, places);
  const [mantissa, exponent] = scientific(size, significant - 1);
  const trimmed = alternate || style === 'e' ? pointed : withoutZeros;
  if (style === 'e' || exponent < -4 || exponent >= significant - (style === '' ? 1 : 0)) {
    return trimmed(mantissa) + exponentText(exponent);
  }
  const digits = trimmed(fixed(size, significant - 1 - exponent));
  return style === '' && !digits.includes('.') ? `${digits}.0` : digits;
}
