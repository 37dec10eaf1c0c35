import { encode } from './codec.ts';

const MAP_32 = 0xdf;

/** A key, and a value that is encoded already. */
export const encodePair = (key: string, value: Uint8Array): Buffer =>
  Buffer.concat([encode(key), value]);

/** A mapping of such pairs, made without decoding them. */
export function encodeMapping(pairs: readonly Uint8Array[]): Buffer {
  const head = Buffer.of(MAP_32, 0, 0, 0, 0);
  head.writeUInt32BE(pairs.length, 1);
  return Buffer.concat([head, ...pairs]);
}
