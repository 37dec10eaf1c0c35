import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync } from 'node:crypto';
import { sign, verify, type KeyObject } from 'node:crypto';
import { encode } from './codec.ts';

/** A raw key pair, each half in base64url. */
export interface KeyPair {
  readonly public: string;
  readonly secret: string;
}

/** What a signature is for. One made for one purpose is worthless for any other. */
export type Purpose = 'enrol' | 'enrolled' | 'login' | 'master-successor' | 'minion-successor';

export function generatePair(type: 'ed25519' | 'x25519'): KeyPair {
  const pair = type === 'ed25519' ? generateKeyPairSync(type) : generateKeyPairSync(type);
  const { x = '', d = '' } = pair.privateKey.export({ format: 'jwk' });
  return { public: x, secret: d };
}

const statement = (purpose: Purpose, parts: readonly unknown[]): Buffer =>
  encode([`brine ${purpose}`, ...parts]);

const privateKeys = new WeakMap<KeyPair, KeyObject>();

export function signWith(pair: KeyPair, purpose: Purpose, parts: readonly unknown[]): Buffer {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: pair.public, d: pair.secret };
  const key = privateKeys.get(pair) ?? createPrivateKey({ key: jwk, format: 'jwk' });
  privateKeys.set(pair, key);
  return sign(null, statement(purpose, parts), key);
}

export function isSignedBy(
  publicKey: string,
  purpose: Purpose,
  parts: readonly unknown[],
  signature: Uint8Array,
): boolean {
  const key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x: publicKey }, format: 'jwk' });
  return verify(null, statement(purpose, parts), key, signature);
}

/** The SHA-256 of public keys, as 32 hex pairs. */
export function fingerprint(...publicKeys: string[]): string {
  const hex = createHash('sha256').update(publicKeys.join(' ')).digest('hex');
  return hex.replace(/..(?!$)/g, '$&:');
}

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

/** A CURVE key as ZeroMQ's options take it. */
export function z85(key: string): string {
  const raw = Buffer.from(key, 'base64url');
  let text = '';
  for (let at = 0; at < raw.length; at += 4) {
    const word = raw.readUInt32BE(at);
    for (const power of [4, 3, 2, 1, 0]) text += Z85[Math.floor(word / 85 ** power) % 85];
  }
  return text;
}
