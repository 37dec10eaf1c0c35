import { decode } from '../protocol/codec.ts';
import { Dict, type Value } from '../values/value.ts';

/** Mappings whose leaves are still encoded, so that the master need not decode a fleet's data. */
export type Stored = Map<string, Uint8Array | Stored>;

function decodeLeaves(value: Value): Value {
  if (value instanceof Uint8Array) return decode(value);
  if (value instanceof Dict) for (const [key, item] of value) value.set(key, decodeLeaves(item));
  return value;
}

/** The data in an encoded `Stored`. */
export const decodeStored = (bytes: Uint8Array): Value => decodeLeaves(decode(bytes));
