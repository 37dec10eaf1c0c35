import { BrineError } from '../errors/error.ts';
import { Dict, magnitude, Opaque, Tuple, typeName, type Value } from './value.ts';

/** Python's `==`. */
export function equals(a: Value, b: Value): boolean {
  if (a instanceof Opaque) return a.equals(b);
  if (b instanceof Opaque) return b.equals(a);
  if (typeof a === 'string' || typeof b === 'string' || a === null || b === null) return a === b;
  if (magnitude(a) !== undefined && magnitude(b) !== undefined) return compare(a, b) === 0;
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return (
      a.length === b.length &&
      a instanceof Tuple === b instanceof Tuple &&
      a.every((item, i) => equals(item, b[i] ?? null))
    );
  }
  if (a instanceof Dict && b instanceof Dict) {
    if (a.size !== b.size) return false;
    for (const [key, value] of a) {
      const other = b.get(key);
      if (other === undefined || !equals(value, other)) return false;
    }
    return true;
  }
  return a instanceof Uint8Array && b instanceof Uint8Array && Buffer.compare(a, b) === 0;
}

/** Orders text by code point, as Python does; JavaScript's `<` goes by UTF-16 unit. */
export function compareText(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i += 1;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

/** The order of the first items that differ. Past the end of a list, `order` is given undefined. */
export function compareItems<T>(
  a: ArrayLike<T>,
  b: ArrayLike<T>,
  order: (x: T | undefined, y: T | undefined, index: number) => number,
): number {
  for (let i = 0; i < Math.max(a.length, b.length); i += 1) {
    const found = order(a[i], b[i], i);
    if (found !== 0) return found;
  }
  return 0;
}

/** Python's ordering: negative, zero or positive, or NaN when either is NaN. Mixed types fail. */
export function compare(a: Value, b: Value, operator = '<'): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  const [x, y] = [magnitude(a), magnitude(b)];
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x >= y ? 0 : NaN;
  if (Array.isArray(a) && Array.isArray(b) && a instanceof Tuple === b instanceof Tuple) {
    for (const [i, item] of a.entries()) {
      const other = b[i];
      if (other === undefined) break;
      if (!equals(item, other)) return compare(item, other, operator);
    }
    return a.length - b.length;
  }
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (a instanceof Opaque) return compare(a.toData(), b, operator);
  if (b instanceof Opaque) return compare(a, b.toData(), operator);
  throw new BrineError(
    `'${operator}' not supported between instances of '${typeName(a)}' and '${typeName(b)}'`,
  );
}
