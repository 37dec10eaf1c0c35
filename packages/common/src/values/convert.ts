import { BrineError } from '../errors/error.ts';
import { str } from './repr.ts';
import { Dict, Float, integer, isValue, Opaque, tuple, Tuple, type Value } from './value.ts';

/** JavaScript data as a value: objects and Maps become mappings, and fractions floats. */
export function toValue(data: unknown): Value {
  if (data === undefined) return null;
  if (typeof data === 'number') return Number.isSafeInteger(data) ? data : new Float(data);
  if (typeof data === 'bigint') return integer(data);
  if (data instanceof Tuple) return tuple(data.map(toValue));
  if (Array.isArray(data)) return data.map(toValue);
  if (data instanceof Map) {
    return new Dict(Array.from(data, ([key, item]) => [toValue(key), toValue(item)] as const));
  }
  if (isValue(data)) return data;
  const prototype: unknown = Object.getPrototypeOf(data);
  if (prototype !== Object.prototype && prototype !== null) {
    throw new BrineError(`${Object.prototype.toString.call(data)} is not data`);
  }
  const fields = Object.entries(data as object).filter(([, item]) => item !== undefined);
  return new Dict(fields.map(([key, item]) => [key, toValue(item)] as const));
}

/** A value as plain JavaScript data. This loses key types, key order and which numbers are floats. */
export function toPlain(value: Value): unknown {
  if (value instanceof Float) return value.value;
  if (value instanceof Opaque) return toPlain(value.toData());
  if (Array.isArray(value)) return value.map(toPlain);
  if (!(value instanceof Dict)) return value;
  return Object.fromEntries(Array.from(value, ([key, item]) => [str(key), toPlain(item)]));
}
