import { createHash, createHmac, getHashes, timingSafeEqual } from 'node:crypto';
import { BrineError } from '../errors/error.ts';

type Data = string | Uint8Array;

const OPENSSL_NAMES: Readonly<Record<string, string>> = {
  blake2b: 'blake2b512',
  blake2s: 'blake2s256',
};

/** OpenSSL's name for a hash that is given by Python's, such as `sha3_256`. */
export function hashAlgorithm(name: string): string {
  const algorithm = OPENSSL_NAMES[name] ?? name.replace('_', '-');
  if (getHashes().includes(algorithm)) return algorithm;
  throw new BrineError(`Hash func '${name}' is not supported.`);
}

export function hexDigest(algorithm: string, data: Data): string {
  return createHash(hashAlgorithm(algorithm)).update(data).digest('hex');
}

export function hmac(algorithm: string, key: Data, data: Data): Buffer {
  return createHmac(hashAlgorithm(algorithm), key).update(data).digest();
}

/** Compares in a time that does not tell how much of a signature was right. */
export function sameSignature(a: Data, b: Data): boolean {
  const [x, y] = [Buffer.from(a), Buffer.from(b)];
  return x.length === y.length && timingSafeEqual(x, y);
}
