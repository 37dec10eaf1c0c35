import { remembered } from '../values/remember.ts';
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';

export const MASK = '**********';
export const MIN_LENGTH = 4;

/** Such a secret occurs in much other text by chance, so it is masked only where it stands alone. */
export const isShort = (secret: string): boolean =>
  secret.length < MIN_LENGTH || /^\d{1,5}$/.test(secret);

/** A secret such as `deploy` may also occur in a text by chance. */
export const isOrdinaryWord = (text: string): boolean => /^[a-z]{1,12}$/.test(text);

/** A letter that belongs to an option or an escape, as in `-pSECRET`, `\nSECRET` and `%3ASECRET`. */
const MARK_AT_END = /(?:(?<![\p{L}\p{N}])-\p{L}|\\(?:\p{L}|x\w\w|u\w{4})|%\w\w)$/u;

function isWithinWord(text: string, start: number, end: number): boolean {
  const isLetter = (at: number): boolean => /\p{L}/u.test(text.charAt(at));
  const before = text.slice(Math.max(0, start - 6), start);
  return isLetter(end) || (isLetter(start - 1) && !MARK_AT_END.test(before));
}

/** Whether a short secret stands as a value: in `pin=123`, `--pin 123` or a diff's `+123`, but not in `1.2.123`. */
function standsAlone(text: string, start: number, secret: string): boolean {
  const end = start + secret.length;
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
  if (secret.length >= MIN_LENGTH) return !/\d[.-]?$/.test(before) && !/^[.-]?\d/.test(after);
  // As in `no change`.
  if (isOrdinaryWord(secret) && /^ \w/.test(after) && !before.endsWith('=')) return false;
  return /(?:^|[\s=:>"'([]|(?:^|\n)[+-])$/.test(before) && /^(?:$|[\s@&<"',;)\]}])/.test(after);
}

/** Texts to hide. A search takes one pass, however many there are. */
export class SecretSet {
  readonly #all = new Set<string>();
  /** By their first `MIN_LENGTH` characters. */
  readonly #byStart = new Map<string, string[]>();
  /** The lengths of those starts. There is only one, unless some secrets are shorter. */
  readonly #startLengths = new Set<number>();

  constructor(secrets: Iterable<string> = []) {
    for (const secret of secrets) this.add(secret);
  }

  get size(): number {
    return this.#all.size;
  }

  has(text: string): boolean {
    return this.#all.has(text);
  }

  add(secret: string): void {
    if (secret === '' || this.#all.has(secret)) return;
    this.#all.add(secret);
    remembered(this.#byStart, secret.slice(0, MIN_LENGTH), () => []).push(secret);
    this.#startLengths.add(Math.min(secret.length, MIN_LENGTH));
  }

  /** Whether `part` lies within one of them. */
  holds(part: string): boolean {
    return [...this.#all].some((secret) => secret.includes(part));
  }

  *#occurrences(text: string): Generator<[at: number, secret: string]> {
    const lengths = [...this.#startLengths];
    for (let at = 0; lengths.length > 0 && at < text.length; at += 1) {
      for (const length of lengths) {
        const candidates =
          at + length <= text.length && this.#byStart.get(text.slice(at, at + length));
        for (const secret of candidates || []) {
          if (!text.startsWith(secret, at)) continue;
          if (!isShort(secret) || standsAlone(text, at, secret)) yield [at, secret];
        }
      }
    }
  }

  /** Those that `text` holds. */
  within(text: string): string[] {
    return Array.from(this.#occurrences(text), ([, secret]) => secret);
  }

  /** Secrets that overlap get one mask, so that no end of either shows. */
  mask(text: string, spares?: (secret: string, at: number) => boolean): string {
    let [shown, end] = ['', 0];
    for (const [at, secret] of this.#occurrences(text)) {
      if (spares?.(secret, at)) continue;
      if (at >= end) shown += text.slice(end, at) + MASK;
      end = Math.max(end, at + secret.length);
    }
    return shown + text.slice(end);
  }

  /** An ordinary word stays, as readers look such keys up. Keys that end up alike are numbered. */
  #maskMapping(mapping: Dict): Dict {
    const shown = new Dict();
    for (const [key, item] of mapping) {
      const name = typeof key === 'string' ? this.mask(key, isOrdinaryWord) : key;
      shown.set(shown.has(name) ? `${str(name)} (${shown.size + 1})` : name, this.maskValue(item));
    }
    return shown;
  }

  /** An ordinary word is masked where it is a whole word. */
  maskValue(value: Value): Value {
    if (this.size === 0 || value === null || typeof value === 'boolean') return value;
    if (Array.isArray(value)) return value.map((item) => this.maskValue(item));
    if (value instanceof Dict) return this.#maskMapping(value);
    const text = str(value);
    if (typeof value === 'number' && text.length < MIN_LENGTH) return value;
    const rest = this.mask(
      text,
      (secret, at) => isOrdinaryWord(secret) && isWithinWord(text, at, at + secret.length),
    );
    return rest === text ? value : rest;
  }
}
