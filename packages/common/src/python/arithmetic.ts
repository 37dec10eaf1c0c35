import { BrineError } from '../errors/error.ts';
import { Float, integer, magnitude, typeName, type Value } from '../values/value.ts';
import { refusal } from './expect.ts';
import { checkLimit } from './limits.ts';

interface Rule {
  readonly symbol: string;
  readonly integers: (a: bigint, b: bigint) => Value;
  readonly floats: (a: number, b: number) => number;
}

export const bitLength = (value: bigint): number =>
  value === 0n ? 0 : (value < 0n ? -value : value).toString(2).length;

export function toDouble(value: number | bigint): number {
  const double = Number(value);
  if (typeof value === 'bigint' && !Number.isFinite(double)) {
    throw new BrineError('the integer is too large for a float');
  }
  return double;
}

function nonZero<T extends number | bigint>(divisor: T): T {
  if (divisor === 0 || divisor === 0n) throw new BrineError('division by zero');
  return divisor;
}

/** A remainder takes the sign of the divisor. */
function integerRemainder(a: bigint, b: bigint): bigint {
  return ((a % nonZero(b)) + b) % b;
}

function floatRemainder(a: number, b: number): number {
  const rest = a % nonZero(b);
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 === b < 0 ? rest : rest + b;
}

function floatQuotient(a: number, b: number): number {
  const rest = a % nonZero(b);
  const quotient = (a - rest) / b - (rest !== 0 && rest < 0 !== b < 0 ? 1 : 0);
  return quotient === 0 ? Math.sign(a / b) * Math.abs(quotient) : Math.round(quotient);
}

/** Rounds once, where converting each integer to a float first would round three times. */
function exactQuotient(a: bigint, b: bigint): number {
  const shift = Math.max(0, 66 + bitLength(nonZero(b)) - bitLength(a));
  const [x, y] = [(a < 0n ? -a : a) << BigInt(shift), b < 0n ? -b : b];
  const size = toDouble((x / y) | (x % y === 0n ? 0n : 1n));
  const half = Math.floor(shift / 2);
  return (a < 0n === b < 0n ? size : -size) * 2 ** -half * 2 ** (half - shift);
}

function floatPower(a: number, b: number): number {
  if (a === 1 || (a === -1 && Math.abs(b) === Infinity)) return 1;
  if (a === 0 && b < 0) throw new BrineError('zero cannot be raised to a negative power');
  const result = a ** b;
  if (Number.isFinite(result) || !Number.isFinite(a) || !Number.isFinite(b)) return result;
  throw new BrineError(`the power is ${Number.isNaN(result) ? 'a complex number' : 'too large'}`);
}

function integerPower(a: bigint, b: bigint): Value {
  if (b < 0n) return new Float(floatPower(toDouble(a), toDouble(b)));
  checkLimit('bits', (bitLength(a) - 1) * Number(b));
  return integer(a ** b);
}

function integerProduct(a: bigint, b: bigint): Value {
  checkLimit('bits', bitLength(a) + bitLength(b));
  return integer(a * b);
}

function operator({ symbol, integers, floats }: Rule): (a: Value, b: Value) => Value {
  return (a, b) => {
    const [x, y] = [magnitude(a), magnitude(b)];
    if (x === undefined || y === undefined) {
      const types = `'${typeName(a)}' and '${typeName(b)}'`;
      const mixesText = symbol === '+' && (typeof a === 'string' || typeof b === 'string');
      const hint = mixesText ? " (use '~' to join as text)" : '';
      throw refusal(`unsupported operand types for ${symbol}: ${types}${hint}`, a, b);
    }
    if (a instanceof Float || b instanceof Float)
      return new Float(floats(toDouble(x), toDouble(y)));
    return integers(BigInt(x), BigInt(y));
  };
}

export const sum = operator({
  symbol: '+',
  integers: (a, b) => integer(a + b),
  floats: (a, b) => a + b,
});
export const difference = operator({
  symbol: '-',
  integers: (a, b) => integer(a - b),
  floats: (a, b) => a - b,
});
export const product = operator({ symbol: '*', integers: integerProduct, floats: (a, b) => a * b });
export const divide = operator({
  symbol: '/',
  integers: (a, b) => new Float(exactQuotient(a, b)),
  floats: (a, b) => a / nonZero(b),
});
export const floorDivide = operator({
  symbol: '//',
  integers: (a, b) => integer((a - integerRemainder(a, b)) / b),
  floats: floatQuotient,
});
export const remainder = operator({
  symbol: '%',
  integers: (a, b) => integer(integerRemainder(a, b)),
  floats: floatRemainder,
});
export const power = operator({ symbol: '**', integers: integerPower, floats: floatPower });

export function positive(value: Value): number | bigint | Float {
  const size = magnitude(value);
  if (size === undefined) throw refusal(`a '${typeName(value)}' cannot have a sign`, value);
  return value instanceof Float ? value : size;
}

export function negate(value: Value): Value {
  const number = positive(value);
  if (number instanceof Float) return new Float(-number.value);
  return typeof number === 'number' ? 0 - number : -number;
}
