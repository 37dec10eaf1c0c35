import type * as z from 'zod';
import { describeIssue } from '../values/schemas.ts';
import type { Value } from '../values/value.ts';
import { MAX_NODES } from './limits.ts';
import { Packer } from './packer.ts';
import { Malformed } from './scan.ts';
import { Unpacker } from './unpacker.ts';

/** Values, and plain objects of them, as MessagePack. Tuples become lists, as on Salt's wire. */
export function encode(data: unknown): Buffer {
  return new Packer().whole(data);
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
