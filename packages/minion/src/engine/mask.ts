import { MASK } from '@brine/common/log/secret-set.ts';
import { hasSecrets, masked, maskedValue } from '@brine/common/log/secrets.ts';
import { Dict, isInteger, type Value } from '@brine/common/values/value.ts';

/** The keys at this depth are a result's own fields, whose names are no secret. */
const FIELDS = 1;

/** Lines that a secret replaces may hold the secret that came before it, which nobody knows now. */
function maskedDiff(diff: string): string {
  const hide = (hunk: string): string =>
    hunk.startsWith('@@ ') &&
    hunk.split('\n').some((line) => line[0] === '+' && line.includes(MASK))
      ? hunk.replace(/^-.+/gm, `-${MASK}`)
      : hunk;
  return diff
    .split(/^(?=@@ )/m)
    .map(hide)
    .join('');
}

function maskedAt(depth: number, value: Value): Value {
  if (typeof value === 'string') return maskedDiff(masked(value));
  // A result's own numbers, such as its duration, are no secret.
  if (isInteger(value) && depth > FIELDS + 1) return maskedValue(value);
  if (Array.isArray(value)) return value.map((item) => maskedAt(depth + 1, item));
  if (!(value instanceof Dict)) return value;
  const result = new Dict();
  for (const [key, item] of value) {
    let shown = typeof key === 'string' && depth !== FIELDS ? masked(key) : key;
    // Two states that differ only in a secret stay two.
    while (typeof shown === 'string' && shown.includes(MASK) && result.has(shown)) {
      shown = shown.replace(MASK, `${MASK}*`);
    }
    result.set(shown, maskedAt(depth + 1, item));
  }
  return result;
}

/** A state run's results, or its errors, without what `gpg` decrypted. */
export function maskedRun(run: Value): Value {
  return hasSecrets() ? maskedAt(0, run) : run;
}
