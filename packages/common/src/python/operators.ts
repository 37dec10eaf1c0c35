import { compare, equals } from '../values/compare.ts';
import { Tuple, tuple, typeName, type Value } from '../values/value.ts';
import { difference, product, remainder, sum } from './arithmetic.ts';
import { Collection, SetLike, ValueSet } from './collections.ts';
import { asInteger, refusal } from './expect.ts';
import { checkLimit } from './limits.ts';
import { percentFormat } from './percent-format.ts';
import { contains, iterate, toList } from './sequences.ts';
import { show } from './show.ts';
import { repeat } from './text.ts';

const isSequence = (value: Value): value is string | Value[] | Uint8Array =>
  typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array;

export function concatenate(a: Value, b: Value): string {
  const text = show(a) + show(b);
  checkLimit('text', text.length);
  return text;
}

export function add(a: Value, b: Value): Value {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a + b)) return a + b;
  if (typeof a === 'string' && typeof b === 'string') return concatenate(a, b);
  if (Array.isArray(a) && Array.isArray(b) && a instanceof Tuple === b instanceof Tuple) {
    checkLimit('items', a.length + b.length);
    return a instanceof Tuple ? tuple(a.concat(b)) : b.slice(0, 0).concat(a, b);
  }
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    checkLimit('text', a.length + b.length);
    return Buffer.concat([a, b]);
  }
  return sum(a, b);
}

export function subtract(a: Value, b: Value): Value {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a - b)) return a - b;
  if (!(a instanceof SetLike || b instanceof SetLike)) return difference(a, b);
  const removed = new ValueSet(iterate(b));
  return new ValueSet(toList(a).filter((item) => !removed.contains(item)));
}

export function multiply(a: Value, b: Value): Value {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a * b)) {
    // Adding zero turns -0 into 0.
    return a * b + 0;
  }
  if (!isSequence(a)) return isSequence(b) ? multiply(b, a) : product(a, b);
  const count = Math.max(0, asInteger(b, 'the number of repeats'));
  if (typeof a === 'string') return repeat(a, count);
  const length = a.length * count;
  checkLimit('items', length);
  if (a instanceof Uint8Array) return length === 0 ? new Uint8Array() : Buffer.alloc(length, a);
  const items = Array.from({ length }, (_, i) => a[i % a.length] ?? null);
  return a instanceof Tuple ? tuple(items) : items;
}

export function modulo(a: Value, b: Value): Value {
  if (typeof a === 'number' && typeof b === 'number' && a >= 0 && b > 0) return a % b;
  return typeof a === 'string' ? percentFormat(a, b) : remainder(a, b);
}

/** As `compare`, with sets ordered by inclusion: NaN when neither holds the other. */
function order(a: Value, b: Value, symbol: string): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (a instanceof SetLike && b instanceof SetLike) {
    return a.isWithin(b) || b.isWithin(a) ? a.size() - b.size() : NaN;
  }
  if (a instanceof Collection || b instanceof Collection) {
    throw refusal(`'${symbol}' cannot compare '${typeName(a)}' and '${typeName(b)}'`, a, b);
  }
  return compare(a, b, symbol);
}

export const comparisons = {
  '==': (a: Value, b: Value): boolean => equals(a, b),
  '!=': (a: Value, b: Value): boolean => !equals(a, b),
  '<': (a: Value, b: Value): boolean => order(a, b, '<') < 0,
  '<=': (a: Value, b: Value): boolean => order(a, b, '<=') <= 0,
  '>': (a: Value, b: Value): boolean => order(a, b, '>') > 0,
  '>=': (a: Value, b: Value): boolean => order(a, b, '>=') >= 0,
  in: (a: Value, b: Value): boolean => contains(b, a),
  'not in': (a: Value, b: Value): boolean => !contains(b, a),
};
