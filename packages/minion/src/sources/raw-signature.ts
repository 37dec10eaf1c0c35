// Signatures that a bare public key verifies, as `openssl` and `cosign` make them.
import { constants, createPublicKey, createVerify, verify, type KeyObject } from 'node:crypto';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { bytesOf, readChunks, type Body } from '../host/files/content.ts';

/** Public keys in PEM or DER. */
export interface PublicKeys {
  readonly any: readonly Buffer[];
  readonly all: readonly Buffer[];
}

function loadKey(key: Buffer): KeyObject {
  try {
    return createPublicKey(
      key.includes('-----BEGIN ') ? key : { key, format: 'der', type: 'spki' },
    );
  } catch (error) {
    throw new BrineError(`a signer is not a public key (${messageOf(error)})`);
  }
}

/** A signature may be saved as it is, or in base64. */
function decoded(signature: Buffer): Buffer {
  const text = signature.toString('latin1');
  return /^[A-Za-z\d+/\s]+={0,2}\s*$/.test(text) ? Buffer.from(text, 'base64') : signature;
}

function isSignedBy(key: KeyObject, body: Body, signature: Buffer): boolean {
  const type = key.asymmetricKeyType;
  if (type === 'ed25519' || type === 'ed448') return verify(null, bytesOf(body), key, signature);
  if (type !== 'ec' && type !== 'rsa' && type !== 'rsa-pss')
    throw new BrineError(`a signer's key is of type ${type}, and not RSA, ECDSA or EdDSA`);
  const verifier = createVerify('sha256');
  for (const chunk of 'path' in body ? readChunks(body.path) : [body]) verifier.update(chunk);
  const pss = {
    padding: constants.RSA_PKCS1_PSS_PADDING,
    saltLength: constants.RSA_PSS_SALTLEN_AUTO,
  };
  return verifier.verify(type === 'ec' ? key : { key, ...pss }, signature);
}

/** Why the keys have not signed `body` as asked. Undefined if they have. */
export function findFault(
  body: Body,
  signatures: readonly Buffer[],
  keys: PublicKeys,
): string | undefined {
  const [any, all] = [keys.any.map(loadKey), keys.all.map(loadKey)];
  if (any.length + all.length === 0) return 'name a public key in signed_by_any or signed_by_all';
  const hasSigned = (key: KeyObject): boolean =>
    signatures.some((signature) => isSignedBy(key, body, decoded(signature)));
  if (any.length > 0 && !any.some(hasSigned))
    return 'no key in signed_by_any made a valid signature';
  const absent = all.findIndex((key) => !hasSigned(key));
  return absent < 0 ? undefined : `key ${absent + 1} of signed_by_all made no valid signature`;
}
