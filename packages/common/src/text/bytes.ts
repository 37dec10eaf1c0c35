import { isUtf8 } from 'node:buffer';

/** Bytes as text where they are UTF-8, and otherwise as they are. */
export function textOrBytes(bytes: Uint8Array): string | Uint8Array {
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : bytes;
}
