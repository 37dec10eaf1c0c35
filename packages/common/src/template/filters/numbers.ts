import { BrineError } from '../../errors/error.ts';
import { divide, negate, positive, power } from '../../python/arithmetic.ts';
import { floatDigits } from '../../python/decimal.ts';
import { asInteger, asNumber, wrongType } from '../../python/expect.ts';
import { parseInteger, round, toFloat, truncate } from '../../python/numbers.ts';
import { multiply } from '../../python/operators.ts';
import { type Builtins, define } from '../../python/signature.ts';
import { Undefined } from '../../python/undefined.ts';
import { Float, magnitude, Opaque, truthy, type Value } from '../../values/value.ts';

function floatOf(value: Value): Float | undefined {
  if (value instanceof Undefined) throw value.error();
  // What may not be printed, such as a method that was not called, does not become the default either.
  if (value instanceof Opaque) value.text();
  return toFloat(value);
}

function integerOf(value: Value, base: Value): Value | undefined {
  if (typeof value === 'string' && typeof base === 'number') {
    const whole = parseInteger(value, base);
    if (whole !== undefined) return whole;
  }
  if (typeof value !== 'object' && typeof value !== 'string') return magnitude(value);
  const float = floatOf(value)?.value;
  return float === undefined || Number.isNaN(float) ? undefined : truncate(float);
}

function roundBy(value: Value, places: Value, method: Value): Value {
  if (method === 'common' && places === null) return integerOf(round(value, 0), 10) ?? null;
  if (method === 'common') return round(value, asInteger(places));
  if (method !== 'ceil' && method !== 'floor') {
    throw new BrineError("the method must be 'common', 'ceil' or 'floor'");
  }
  const scale = power(10, places);
  const scaled = positive(multiply(value, scale));
  return divide(scaled instanceof Float ? truncate(Math[method](asNumber(scaled))) : scaled, scale);
}

function fileSize(value: Value, binary: boolean): string {
  const bytes = floatOf(value)?.value;
  if (bytes === undefined) throw wrongType('a number', value);
  const base = binary ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? '1 Byte' : `${truncate(bytes)} Bytes`;
  let exponent = 1;
  while (exponent < 8 && !(bytes < base ** (exponent + 1))) exponent += 1;
  const unit = binary ? `${'KMGTPEZY'[exponent - 1]}iB` : `${'kMGTPEZY'[exponent - 1]}B`;
  return `${floatDigits((base * bytes) / base ** (exponent + 1), 'f', 1, false)} ${unit}`;
}

export const NUMBER_FILTERS: Builtins = {
  int: define(
    'default? base?',
    (value, fallback = 0, base = 10) => integerOf(value, base) ?? fallback,
  ),
  float: define('default?', (value, fallback = new Float(0)) => floatOf(value) ?? fallback),
  abs: define('', (value) => {
    if (value instanceof Float) return new Float(Math.abs(value.value));
    return asNumber(value) < 0 ? negate(value) : positive(value);
  }),
  round: define('precision? method?', (value, places = 0, method = 'common') =>
    roundBy(value, places, method),
  ),
  filesizeformat: define('binary?', (value, binary = false) => fileSize(value, truthy(binary))),
};
