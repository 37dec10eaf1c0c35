import { addExtension, Packr } from 'msgpackr/pack';
import type * as z from 'zod';
import { messageOf } from '../errors/error.ts';
import { toValue } from '../values/convert.ts';
import { repr } from '../values/repr.ts';
import { describeIssue } from '../values/schemas.ts';
import { Dict, Float, Opaque, type Value } from '../values/value.ts';
import { MAX_NODES } from './limits.ts';
import { BIG_INTEGER_EXTENSION, FLOAT_EXTENSION, Malformed, scan } from './scan.ts';

class BigInteger {
  constructor(readonly value: bigint) {}
}

addExtension({
  Class: Float,
  type: FLOAT_EXTENSION,
  pack({ value }: Float) {
    const bytes = Buffer.alloc(8);
    bytes.writeDoubleBE(value);
    return bytes;
  },
  unpack: (bytes) => new Float(Buffer.from(bytes).readDoubleBE()),
});

addExtension({
  Class: BigInteger,
  type: BIG_INTEGER_EXTENSION,
  pack: ({ value }: BigInteger) => Buffer.from(value.toString(16)),
  unpack(bytes) {
    const digits = Buffer.from(bytes).toString();
    return digits.startsWith('-') ? -BigInt(`0x${digits.slice(1)}`) : BigInt(`0x${digits}`);
  },
});

const packr = new Packr({ useRecords: false, mapsAsObjects: false });

function packable(data: unknown): unknown {
  if (typeof data === 'string') return data;
  if (typeof data === 'bigint') return new BigInteger(data);
  if (typeof data !== 'object' || data === null) return data ?? null;
  if (Array.isArray(data)) return data.map(packable);
  if (data instanceof Float || data instanceof Uint8Array) return data;
  if (data instanceof Opaque) return packable(data.toData());
  const result = new Map<unknown, unknown>();
  const add = (item: unknown, key: unknown): void => {
    // A tuple would come back as a list, which cannot be a key.
    if (item !== undefined)
      result.set(Array.isArray(key) ? repr(key) : packable(key), packable(item));
  };
  if (data instanceof Map) data.forEach(add);
  else for (const key of Object.keys(data)) add((data as Record<string, unknown>)[key], key);
  return result;
}

function unpacked(data: unknown, messageBytes: number): Value {
  if (typeof data === 'string') return data;
  if (data instanceof Map) {
    const mapping = new Dict();
    data.forEach((item, key) =>
      mapping.set(unpacked(key, messageBytes), unpacked(item, messageBytes)),
    );
    return mapping;
  }
  if (Array.isArray(data)) return data.map((item) => unpacked(item, messageBytes));
  // A few bytes must not keep a whole message in memory.
  if (data instanceof Uint8Array) return 2 * data.length > messageBytes ? data : Buffer.from(data);
  return toValue(data);
}

/** Values, and plain objects of them, as MessagePack. Tuples become lists, as on Salt's wire. */
export function encode(data: unknown): Buffer {
  // The packer reuses its buffer, and ZeroMQ sends without a copy.
  return Buffer.from(packr.pack(packable(data)));
}

/** The value in `bytes`, whoever sent them. Objects come back as mappings. */
export function decode(bytes: Uint8Array, maxNodes = MAX_NODES): Value {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  scan(buffer, maxNodes);
  try {
    return unpacked(packr.unpack(buffer), buffer.length);
  } catch (error) {
    throw new Malformed(messageOf(error));
  }
}

/** `data` as `schema` has it, when a peer sent it. */
export function conform<T>(schema: z.ZodType<T>, data: unknown): T {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new Malformed(`a malformed message: ${describeIssue(parsed.error)}`);
}
