import { BrineError } from '@brine/common/errors/error.ts';
import { hexDigest } from '@brine/common/text/digest.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { oneLine, unlessBlank } from '../parameters.ts';

/** A line of `authorized_keys`. */
export interface Key {
  readonly options: readonly string[];
  readonly enc: string;
  readonly key: string;
  readonly comment: string;
}

export const keyParameters = {
  enc: scalarText
    .default('ssh-rsa')
    .describe(
      'The type of a key that is given without one, such as `ssh-ed25519`, or `ed25519`, `ecdsa` or `rsa` for short.',
    ),
  comment: oneLine
    .default('')
    .describe("The comment at the end of the key's line, if the key is given without one."),
  options: unlessBlank(oneOrMany(oneLine))
    .default([])
    .describe(
      "Options of sshd for the start of the key's line, such as `no-pty`, if the key is given without any.",
    ),
  config: scalarText
    .default('.ssh/authorized_keys')
    .describe(
      "The file of keys: an absolute path, or one relative to the user's home. `%u` stands for the user's name, and `%h` for the home.",
    ),
  fingerprint_hash_type: scalarText
    .default('sha256')
    .describe('Ignored, since no fingerprint is shown or compared here.'),
};

const TYPE = String.raw`(?:sk-)?(?:ssh|ecdsa|rsa-sha2)-[\w@.-]+`;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"`;
const LINE = new RegExp(
  String.raw`^(?:((?:[^\s"]|${QUOTED})+)\s+)??(${TYPE})\s+(\S+)(?:\s+(.*))?$`,
  's',
);
const OPTION = new RegExp(`(?:[^,"]|${QUOTED})+`, 'g');

const SHORT_TYPES = new Map([
  ...['r', 'rsa'].map((name) => [name, 'ssh-rsa'] as const),
  ...['d', 'dsa', 'dss'].map((name) => [name, 'ssh-dss'] as const),
  ...['e', 'ecdsa'].map((name) => [name, 'ecdsa-sha2-nistp256'] as const),
  ['ed25519', 'ssh-ed25519'],
]);

/** A type of key by its full name. */
export function keyType(given: string): string {
  const enc = SHORT_TYPES.get(given) ?? given;
  if (new RegExp(`^${TYPE}$`).test(enc)) return enc;
  throw new BrineError(`Incorrect encryption key type '${enc}'.`);
}

export const isBase64 = (key: string): boolean =>
  /^[A-Za-z\d+/]+={0,2}$/.test(key) && key.length % 4 === 0;

export const fingerprintOf = (key: string, hashType: string): string =>
  hexDigest(hashType, Buffer.from(key, 'base64')).replace(/..(?!$)/g, '$&:');

/** Undefined for a comment, a blank line or anything else that is no key. */
export function parseKey(line: string): Key | undefined {
  const text = line.trim();
  const [, options = '', enc, key = '', comment = ''] =
    (!text.startsWith('#') && LINE.exec(text)) || [];
  if (enc === undefined) return undefined;
  return { options: options.match(OPTION) ?? [], enc, key, comment };
}

/** A whole line, or a bare key and perhaps a comment. `defaults` gives what it lacks. */
export function keyFrom(text: string, defaults: Omit<Key, 'key'>): Key {
  const [, key = '', comment = ''] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  const given = parseKey(text) ?? { key, comment, enc: defaults.enc, options: [] };
  return {
    ...given,
    options: given.options.length > 0 ? given.options : defaults.options,
    comment: given.comment || defaults.comment,
  };
}

export function formatKey({ options, enc, key, comment }: Key): string {
  return `${options.length > 0 ? `${options.join(',')} ` : ''}${enc} ${key} ${comment}`;
}

/** The key with its type's full name. It is an error if sshd would read its line as anything else. */
export function checkedKey(given: Key): Key {
  const key = { ...given, enc: keyType(given.enc) };
  const line = formatKey(key);
  if (isBase64(key.key) && !/[\n\r\0]/.test(line) && parseKey(line)?.key === key.key) return key;
  throw new BrineError('Invalid public ssh key, most likely has spaces or invalid syntax');
}
