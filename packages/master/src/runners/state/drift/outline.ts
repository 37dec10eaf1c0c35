import { compareText } from '@brine/common/values/compare.ts';
import { dumpJson } from '@brine/common/json/dump.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

/** JSON writes this character as an escape, so in its text it can only be a gap. */
const GAP = '\0';

/** An escape, which may end in a letter and yet does not begin a word, or a word. */
const WORD = /\\u.{4}|\\.|[a-z\d]+/gi;
const GOES_ON = /[a-z\d]/i;

const MAX_RECENT = 1000;

/** A value as JSON, with a gap wherever it names a minion, and the names that were there. */
export interface Outline {
  readonly text: string;
  readonly names: readonly string[];
}

export const compareOutlines = (a: Outline, b: Outline): number =>
  compareText(a.text, b.text) || compareText(a.names.join(GAP), b.names.join(GAP));

function joined(open: string, parts: readonly Outline[], between: string, close: string): Outline {
  const names: string[] = [];
  for (const part of parts) for (const name of part.names) names.push(name);
  return { text: open + parts.map((part) => part.text).join(between) + close, names };
}

export function fillGaps(text: string, names: readonly string[]): string {
  let next = 0;
  return text.replaceAll(GAP, () => names[next++] ?? '');
}

/** Finds the names of a fleet's minions in values, at a cost that does not grow with the fleet. */
export class Outliner {
  /** Interned names. A substring of a return would keep the whole return in memory. */
  readonly #names = new Map<string, string>();
  /** By first word, the lengths of the names that begin with it, the longest first. */
  readonly #lengths = new Map<string, number[]>();
  readonly #recent = new Map<string, Outline>();

  /** All names are added before the first value is outlined, and JSON escapes none. */
  add(name: string): void {
    const first = name.match(WORD)?.[0];
    if (first === undefined) return;
    this.#names.set(name, name);
    const lengths = new Set(this.#lengths.get(first)).add(name.length);
    this.#lengths.set(
      first,
      [...lengths].sort((a, b) => b - a),
    );
  }

  #nameAt(text: string, start: number, word: string): string | undefined {
    for (const length of this.#lengths.get(word) ?? []) {
      const name = this.#names.get(text.slice(start, start + length));
      if (name !== undefined && !GOES_ON.test(text.charAt(start + length))) return name;
    }
    return undefined;
  }

  /** Most texts come again from every minion. */
  #ofText(plain: string): Outline {
    if (this.#recent.size >= MAX_RECENT) this.#recent.clear();
    return remembered(this.#recent, plain, () => this.#search(plain));
  }

  #search(plain: string): Outline {
    const quoted = JSON.stringify(plain);
    const names: string[] = [];
    let [text, done] = ['', 0];
    for (let word = WORD.exec(quoted); word; word = WORD.exec(quoted)) {
      const name = this.#nameAt(quoted, word.index, word[0]);
      if (name === undefined) continue;
      names.push(name);
      text += quoted.slice(done, word.index) + GAP;
      WORD.lastIndex = done = word.index + name.length;
    }
    return { text: text + quoted.slice(done), names };
  }

  /** The order of a mapping's keys does not show in the outline. */
  of(value: Value): Outline {
    if (typeof value === 'string') return this.#ofText(value);
    if (value instanceof Uint8Array) return this.#ofText(repr(value));
    if (Array.isArray(value)) {
      const items = value.map((item) => this.of(item));
      return joined('[', items, ',', ']');
    }
    if (!(value instanceof Dict)) return { text: dumpJson(value), names: [] };
    const pairs = Array.from(value, ([key, item]) =>
      joined('', [this.#ofText(str(key)), this.of(item)], ':', ''),
    );
    return joined('{', pairs.sort(compareOutlines), ',', '}');
  }
}
