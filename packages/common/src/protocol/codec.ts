import { addExtension, Packr } from 'msgpackr/pack';
import type * as z from 'zod';
import { repr } from '../values/repr.ts';
import { describeIssue } from '../values/schemas.ts';
import { Float, Opaque, type Value } from '../values/value.ts';
import { MAX_NODES } from './limits.ts';
import { Malformed } from './scan.ts';
import { BIG_INTEGER_EXTENSION, FLOAT_EXTENSION, Unpacker } from './unpacker.ts';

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
});

addExtension({
  Class: BigInteger,
  type: BIG_INTEGER_EXTENSION,
  pack: ({ value }: BigInteger) => Buffer.from(value.toString(16)),
});

const packr = new Packr({ useRecords: false });

function packable(data: unknown): unknown {
  if (typeof data === 'bigint') return new BigInteger(data);
  if (typeof data !== 'object' || data === null) return data ?? null;
  if (Array.isArray(data)) return data.map(packable);
  if (data instanceof Float || data instanceof Uint8Array) return data;
  if (data instanceof Opaque) return packable(data.toData());
  const result = new Map<unknown, unknown>();
  for (const [key, item] of data instanceof Map ? data : Object.entries(data)) {
    // A tuple would come back as a list, which cannot be a key.
    if (item !== undefined)
      result.set(Array.isArray(key) ? repr(key) : packable(key), packable(item));
  }
  return result;
}

/** Values, and plain objects of them, as MessagePack. Tuples become lists, as on Salt's wire. */
export function encode(data: unknown): Buffer {
  // The packer reuses its buffer, and ZeroMQ sends without a copy.
  return Buffer.from(packr.pack(packable(data)));
}

/** The value in `bytes`, whoever sent them. Objects come back as mappings. */
export function decode(bytes: Uint8Array, maxNodes = MAX_NODES): Value {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return new Unpacker(buffer, maxNodes).whole();
}

/** `data` as `schema` has it, when a peer sent it. */
export function conform<T>(schema: z.ZodType<T>, data: unknown): T {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new Malformed(`a malformed message: ${describeIssue(parsed.error)}`);
}
