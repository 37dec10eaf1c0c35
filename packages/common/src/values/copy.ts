import { Dict, Opaque, tuple, Tuple, type Value } from './value.ts';

/** A copy that shares no list or mapping with `value`. Template-only values become data. */
export function deepCopy(value: Dict): Dict;
export function deepCopy(value: Value): Value;
export function deepCopy(value: Value): Value {
  if (typeof value !== 'object') return value;
  if (value instanceof Dict) {
    const copy = new Dict();
    for (const [key, item] of value) copy.set(key, deepCopy(item));
    return copy;
  }
  if (value instanceof Opaque) return deepCopy(value.toData());
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => deepCopy(item));
  return value instanceof Tuple ? tuple(items) : items;
}
