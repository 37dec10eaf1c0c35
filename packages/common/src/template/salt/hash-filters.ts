import { randomBytes, randomInt } from 'node:crypto';
import { asBytes } from '../../python/encodings.ts';
import { asInteger, asText } from '../../python/expect.ts';
import { checkLimit } from '../../python/limits.ts';
import { length, toList } from '../../python/sequences.ts';
import { show } from '../../python/show.ts';
import { type Builtin, type Builtins, define } from '../../python/signature.ts';
import { decodeBase64, encodeBase64 } from '../../text/base64.ts';
import { textOrBytes } from '../../text/bytes.ts';
import { hexDigest, hmac, sameSignature } from '../../text/digest.ts';
import { sampleWithSeed } from '../../text/random.ts';
import { truthy, type Value } from '../../values/value.ts';

/** The namespace of Salt's version 5 UUIDs. */
const UUID_NAMESPACE = '91633ebf1c865e33935a28061f4b480e';

const digester = (algorithm: string): Builtin =>
  define('', (value) => hexDigest(algorithm, asBytes(value)));

function uuid(name: Uint8Array): string {
  const hex = hexDigest('sha1', Buffer.concat([Buffer.from(UUID_NAMESPACE, 'hex'), name]));
  const variant = '89ab'[parseInt(hex.charAt(16), 16) % 4];
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, `$1-$2-5$3-${variant}$4-$5`);
}

function randomText(size: number): string {
  checkLimit('text', size);
  return encodeBase64(randomBytes(size)).slice(0, size);
}

function sample(items: Value, size: number, seed: Value): Value[] {
  return sampleWithSeed(toList(items), size, seed === null ? undefined : show(seed));
}

const randomHash = define('hash_type?', (most, algorithm = null) =>
  hexDigest(truthy(algorithm) ? asText(algorithm) : 'md5', String(randomInt(asInteger(most) + 1))),
);

export const HASH_FILTERS: Builtins = {
  md5: digester('md5'),
  sha1: digester('sha1'),
  sha256: digester('sha256'),
  sha512: digester('sha512'),
  base64_encode: define('', (value) => encodeBase64(asBytes(value))),
  base64_decode: define('', (value) => textOrBytes(decodeBase64(asBytes(value)))),
  hmac: define('shared_secret challenge_hmac', (value, key, challenge) =>
    sameSignature(encodeBase64(hmac('sha256', asBytes(key), asBytes(value))), asBytes(challenge)),
  ),
  hmac_compute: define('shared_secret', (value, key) =>
    hmac('sha256', asBytes(key), asBytes(value)).toString('hex'),
  ),
  uuid: define('', (value) => uuid(asBytes(value))),
  random_hash: randomHash,
  rand_str: randomHash,
  random_str: define('', (size) => randomText(asInteger(size))),
  random_sample: define('size seed?', (items, size, seed = null) =>
    sample(items, asInteger(size), seed),
  ),
  random_shuffle: define('seed?', (items, seed = null) => sample(items, length(items), seed)),
};
