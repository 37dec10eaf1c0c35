import { BrineError } from '../errors/error.ts';
import { Dict, magnitude, typeName, type Value } from '../values/value.ts';
import { Undefined } from './undefined.ts';

/**
 * The error for an operation on unsuitable values. If one is undefined, the error says that
 * instead.
 */
export function refusal(message: string, ...operands: Value[]): BrineError {
  return operands.find((value) => value instanceof Undefined)?.error() ?? new BrineError(message);
}

export function wrongType(expected: string, value: Value, role?: string): BrineError {
  return refusal(`expected ${expected}${role ? ` as ${role}` : ''}, got ${typeName(value)}`, value);
}

export function asText(value: Value, role?: string): string {
  if (typeof value !== 'string') throw wrongType('text', value, role);
  return value;
}

/** An integer to count or index with. A huge one loses precision, not size. */
export function asInteger(value: Value, role?: string): number {
  if (typeof value === 'number') return value;
  if (typeof value === 'boolean' || typeof value === 'bigint') return Number(value);
  throw wrongType('an integer', value, role);
}

export function asNumber(value: Value): number {
  const size = magnitude(value);
  if (size === undefined) throw wrongType('a number', value);
  return Number(size);
}

export function asDict(value: Value, role?: string): Dict {
  if (!(value instanceof Dict)) throw wrongType('a mapping', value, role);
  return value;
}
