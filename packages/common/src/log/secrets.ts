// What `gpg` has decrypted, for this thread to keep out of logs and state results.
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';

export const MASK = '**********';
/** Masking anything shorter would hide much else, and tell the secret by where it stood. */
const MIN_LENGTH = 4;

/** Longest first, so that a secret is not cut up by one that it contains. */
let known: string[] = [];

/** A diff sets each line apart, and a serializer escapes quotes, so those forms are kept too. */
export function keepSecrets(plaintexts: readonly string[]): void {
  const forms = plaintexts
    .flatMap((text) => text.split('\n').map((line) => line.trim()))
    .filter((line) => line.length >= MIN_LENGTH)
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1), line.replaceAll("'", "''")]);
  known = [...new Set([...known, ...forms])].sort((a, b) => b.length - a.length);
}

export function forgetSecrets(): void {
  known = [];
}

export const hasSecrets = (): boolean => known.length > 0;

export function masked(text: string): string {
  return known.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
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
  const text = hasSecrets() ? textsIn(data).join('\n') : '';
  return known.filter((secret) => text.includes(secret));
}
