// The texts that `gpg` has decrypted or Vault has given, which this process keeps out of logs, events and results.
import { escape } from 'node:querystring';
import { escapeUnit } from '../json/dump.ts';
import { escapeHtml } from '../text/html.ts';
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';
import { escaped } from '../yaml/scalar-style.ts';
import { isOrdinaryWord, isShort, MIN_LENGTH, SecretSet } from './secret-set.ts';

const MIN_BASE64_LENGTH = 8;
/** Hex, or a line of `crypt`. */
const DIGEST = /^(?:[\da-f]{32,128}|\$\w+\$\S{20,200})$/;
/** Each operation of a template searches an input up to this long. A longer one would make loops slow. */
const MAX_FOLLOWED_LENGTH = 256;

let known = new SecretSet();
const given = new Set<string>();

/** The secret in base64: alone, and after each number of other bytes, as in `user:secret`. */
function inBase64(secret: string | Uint8Array): string[] {
  const bytes = Buffer.from(secret);
  const within = [0, 1, 2].map((skipped) => {
    const groups = Math.floor((bytes.length - skipped) / 3);
    return bytes.subarray(skipped, skipped + groups * 3).toString('base64');
  });
  return [bytes.toString('base64'), ...within.filter((form) => form.length >= MIN_BASE64_LENGTH)];
}

/** As it is, in ASCII, and as `tojson` has it for a page. */
function inJson(line: string): string[] {
  const plain = JSON.stringify(line).slice(1, -1);
  return [plain, plain.replace(/[^ -~]/g, escapeUnit), plain.replace(/[^ -~]|[<>&']/g, escapeUnit)];
}

/** As a browser has it, and as `urlencode` has a text and a field. */
function inUrl(line: string): string[] {
  const strict = escape(line).replace(
    /[!'()*]/g,
    (mark) => `%${Buffer.from(mark).toString('hex').toUpperCase()}`,
  );
  return [escape(line), strict, strict.replaceAll('%2F', '/'), strict.replaceAll('%20', '+')];
}

/** A diff sets each line apart, and serializers and filters escape it, so those forms are kept too. */
function formsOf(secret: string | Uint8Array): string[] {
  if (typeof secret !== 'string') return [str(secret), ...inBase64(secret)];
  if (secret.trim().length < MIN_LENGTH) return secret.trim() === '' ? [] : [secret];
  const lines = secret.split('\n').map((line) => line.trim());
  const forms = lines
    .filter((line) => line.length >= MIN_LENGTH)
    .flatMap((line) => [
      line,
      ...inJson(line),
      line.replaceAll("'", "''"),
      line.replaceAll("'", `'"'"'`),
      escapeHtml(line),
      escaped(line, false),
      ...inUrl(line),
    ]);
  return [...forms, ...inBase64(secret)];
}

export function keepSecrets(plaintexts: readonly (string | Uint8Array)[]): void {
  for (const secret of plaintexts) {
    if (typeof secret === 'string' && given.has(secret)) continue;
    given.add(str(secret));
    for (const form of formsOf(secret)) known.add(form);
  }
}

/** For another process to keep. */
export const keptSecrets = (): string[] => [...given];

export function forgetSecrets(): void {
  known = new SecretSet();
  given.clear();
}

export const hasSecrets = (): boolean => known.size > 0;

export const masked = (text: string): string => known.mask(text);

export const maskedValue = (value: Value): Value => known.maskValue(value);

/** The scalars within a value, as text, without its keys. */
function textsIn(value: Value): string[] {
  if (value instanceof Dict) return [...value.values()].flatMap(textsIn);
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return value === null || typeof value === 'boolean' ? [] : [str(value)];
}

/** Keeps each scalar in `data`, and gives it back. */
export function keepAsSecret<T extends Value>(data: T): T {
  keepSecrets(textsIn(data));
  return data;
}

/** Keeps each scalar in `data` that came out of a secret. */
export function keepPartsOfSecrets(data: Value): void {
  const lines = textsIn(data).flatMap((scalar) => scalar.split('\n'));
  keepSecrets(lines.filter((line) => known.holds(line.trim())));
}

/** The secrets that an operation works on. A word that is in a longer text may be there by chance. */
function secretsInInput(input: string): string[] {
  if (known.has(input)) return [input];
  const within = input.length <= MAX_FOLLOWED_LENGTH ? known.within(input) : [];
  return within.filter((secret) => !isOrdinaryWord(secret) && !isShort(secret));
}

/** Keeps what an operation made of a secret in its `input`, or a digest of one in any operand. */
export function keepSecretsMadeFrom(input: Value, args: readonly Value[], result: Value): void {
  if (typeof result === 'string' && DIGEST.test(result)) {
    const texts = [input, ...args].filter((one) => typeof one === 'string');
    const isHashed = (text: string): boolean => !text.includes(result) && masked(text) !== text;
    if (texts.some(isHashed)) keepSecrets([result]);
  }
  if (typeof input !== 'string') return;
  const secrets = secretsInInput(input);
  if (secrets.length === 0) return;
  const isShown = (made: string): boolean => made.length >= MIN_LENGTH && masked(made) === made;
  /** A piece of the input counts only if it overlaps a secret. */
  const isOfSecret = (made: string): boolean => {
    const at = input.indexOf(made);
    const overlaps = (secret: string, start = input.indexOf(secret)): boolean =>
      at < start + secret.length && start < at + made.length;
    return at === -1 || secrets.some((secret) => overlaps(secret));
  };
  keepSecrets(textsIn(result).filter((made) => isShown(made) && isOfSecret(made)));
}

/** The secrets that occur in `data`. Its reader must not learn of the others. */
export function secretsIn(data: Value): string[] {
  return hasSecrets() ? [...new Set(textsIn(data).flatMap((text) => known.within(text)))] : [];
}

/** `secretsIn` as an optional field of a message. */
export function secretsField(data: Value): { secrets?: string[] } {
  const secrets = secretsIn(data);
  return secrets.length > 0 ? { secrets } : {};
}
