// What `gpg` has decrypted, for this thread to keep out of logs, events and state results.
import { escape } from 'node:querystring';
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';

export const MASK = '**********';
/** Masking anything shorter would hide much else, and tell the secret by where it stood. */
const MIN_LENGTH = 4;
const MIN_BASE64_LENGTH = 8;

/** Longest first, so that a secret is not cut up by one that it contains. */
let known: string[] = [];
/** Secrets that are too short or binary. They are masked only where they are a whole value. */
const whole = new Set<string>();

/** The secret in base64: alone, and after each number of other bytes, as in `user:secret`. */
function inBase64(secret: string | Uint8Array): string[] {
  const bytes = Buffer.from(secret);
  const within = [0, 1, 2].map((skipped) => {
    const groups = Math.floor((bytes.length - skipped) / 3);
    return bytes.subarray(skipped, skipped + groups * 3).toString('base64');
  });
  return [bytes.toString('base64'), ...within.filter((form) => form.length >= MIN_BASE64_LENGTH)];
}

/** A diff sets each line apart, and serializers and filters escape it, so those forms are kept too. */
export function keepSecrets(plaintexts: readonly (string | Uint8Array)[]): void {
  if (plaintexts.length === 0) return;
  const texts = plaintexts.filter((secret) => typeof secret === 'string');
  for (const secret of plaintexts) {
    if (typeof secret !== 'string' || secret.trim().length < MIN_LENGTH) whole.add(str(secret));
  }
  whole.delete('');
  const isLong = (text: string): boolean => text.length >= MIN_LENGTH;
  const lines = texts.flatMap((text) => text.split('\n').map((line) => line.trim())).filter(isLong);
  const forms = lines.flatMap((line) => [
    line,
    JSON.stringify(line).slice(1, -1),
    line.replaceAll("'", "''"),
    escape(line),
  ]);
  const encoded = plaintexts.filter((secret) => secret.length >= MIN_LENGTH).flatMap(inBase64);
  known = [...new Set([...known, ...forms, ...encoded])].sort((a, b) => b.length - a.length);
}

export function forgetSecrets(): void {
  known = [];
  whole.clear();
}

export const hasSecrets = (): boolean => known.length + whole.size > 0;

export function masked(text: string): string {
  return known.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}

/** `value` without `secrets`, which `secretsIn` gave, or else without those of this thread. Keys stay. */
export function maskedValue(value: Value, secrets?: readonly string[]): Value {
  if (secrets ? secrets.length === 0 : !hasSecrets()) return value;
  const parts = secrets?.filter((secret) => secret.length >= MIN_LENGTH) ?? known;
  const wholes = secrets ? new Set(secrets) : whole;
  function hide(item: Value): Value {
    if (Array.isArray(item)) return item.map(hide);
    if (item instanceof Dict)
      return new Dict(Array.from(item, ([key, inner]) => [key, hide(inner)] as const));
    if (item === null || typeof item === 'boolean') return item;
    const text = str(item);
    if (typeof item !== 'number' && wholes.has(text)) return MASK;
    const rest = parts.reduce((shown, secret) => shown.replaceAll(secret, MASK), text);
    return rest === text ? item : rest;
  }
  return hide(value);
}

/** The scalars within a value, as text, without its keys. */
function textsIn(value: Value): string[] {
  if (value instanceof Dict) return [...value.values()].flatMap(textsIn);
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return value === null || typeof value === 'boolean' ? [] : [str(value)];
}

/** Keeps each scalar in `data` that came out of a secret. */
export function keepPartsOfSecrets(data: Value): void {
  const text = known.join('\n');
  const lines = textsIn(data).flatMap((scalar) => scalar.split('\n'));
  keepSecrets(lines.filter((line) => text.includes(line.trim())));
}

/** Those that `data` holds. Others were decrypted on the way to it, and are not its reader's to see. */
export function secretsIn(data: Value): string[] {
  const texts = hasSecrets() ? textsIn(data) : [];
  const text = texts.join('\n');
  return [
    ...new Set(texts.filter((each) => whole.has(each))),
    ...known.filter((secret) => text.includes(secret)),
  ];
}

/** `secretsIn` as an optional field of a message. */
export function secretsField(data: Value): { secrets?: string[] } {
  const secrets = secretsIn(data);
  return secrets.length > 0 ? { secrets } : {};
}
