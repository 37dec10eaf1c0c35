import { unlessInvalid } from '../../errors/error.ts';
import type { Source } from '../../trees/source.ts';
import { remembered } from '../../values/remember.ts';
import { str } from '../../values/repr.ts';
import { Dict, magnitude, Opaque, type Value } from '../../values/value.ts';
import { loadYaml } from '../../yaml/load.ts';

/** A digest of a grain and the tree's text may be a password, so it never counts as derived. */
const DIGEST = /^[\da-f-]{32,}$/;

export const WORD = /[\p{L}\p{N}]+/gu;

/** All within a value that is no list or mapping, keys included. */
export function leavesOf(value: Value, seen = new Set<Value>()): Value[] {
  if (!(value instanceof Dict || Array.isArray(value))) return [value];
  if (seen.has(value)) return [];
  seen.add(value);
  const items = value instanceof Dict ? [...value.keys(), ...value.values()] : value;
  return items.flatMap((item) => leavesOf(item, seen));
}

export const scalarsIn = (value: Value): Value[] =>
  leavesOf(value).filter((leaf) => !(leaf instanceof Opaque));

/** None and the booleans are left out, as they cannot hold a secret. */
const textsIn = (value: Value): string[] =>
  scalarsIn(value)
    .filter((scalar) => scalar !== null && typeof scalar !== 'boolean')
    .map(str);

const anyHolds = (texts: Iterable<string>, part: string): boolean =>
  Array.from(texts).some((text) => text.includes(part));

/** What printed text becomes once it is read as YAML: `22.10` is 22.1. */
function asRead(text: string): string {
  if (!/^[\w.:+~-]{1,40}$/.test(text)) return text;
  return unlessInvalid(() => str(loadYaml(text, 'a printed value'))) ?? text;
}

/** The text that one result was worked out from, by the part that it played. */
export interface Ingredients {
  /** Given to an operation by itself. */
  readonly operands: Set<string>;
  /** Given within a list or mapping, of which the operation may have used any part. */
  readonly members: Set<string>;
  /** The words of those that the result has too. */
  readonly words: Set<string>;
}

const noIngredients = (): Ingredients => ({
  operands: new Set(),
  members: new Set(),
  words: new Set(),
});

const numbersIn = (text: string): string[] => text.match(/\d+(\.\d+)?/g) ?? [];

const isCollection = (value: Value): boolean => value instanceof Dict || Array.isArray(value);

/**
 * Tracks where the text in one compile came from. Text is the minion's "own" if the minion reported
 * it or a template derived it from such text. All other text is "held" by the tree or an external
 * source.
 */
export class Provenance {
  /** The text of each file that was read, by its label. */
  readonly files = new Map<string, string>();
  /** The numbers that a Python file gave, and that are not written in it. */
  readonly pythonSums = new Set<string>();
  readonly #reported = new Set<string>();
  readonly #derived = new Set<string>();
  /** The derived numbers that nothing but numbers went into. */
  readonly #calculated = new Set<string>();
  /** The held text that went into the minion's own. */
  readonly #mixedIn = new Set<string>();
  readonly #madeFrom = new Map<string, Ingredients[]>();
  /** All that may have reached the pillar other than as a file's fixed text. */
  readonly #printed = new Set<string>();
  readonly #flags = new Set<string>();

  /** Takes a grain or an environment that the compile uses. */
  reported(value: Value): void {
    for (const text of scalarsIn(value).map(str)) {
      this.#reported.add(text);
      this.#derived.add(text);
    }
  }

  read({ label, text }: Pick<Source, 'label' | 'text'>): void {
    if (!this.files.get(label)) this.files.set(label, text);
  }

  printed(value: Value): void {
    for (const text of scalarsIn(value).map(str)) this.#printed.add(text);
  }

  /** True and False are everywhere, so one that an expression printed is known by its key. */
  printedFlag(key: string, value: boolean): void {
    this.#flags.add(`${key}: ${str(value)}`);
  }

  isPrintedFlag(key: string, text: string): boolean {
    return this.#flags.has(`${key}: ${text}`);
  }

  /**
   * Records the result of code that cannot be traced, such as Python. It may use any grain that was
   * read.
   */
  answered(value: Value): void {
    const answer = textsIn(value).join('\n');
    for (const text of this.#derived) if (answer.includes(text)) this.#printed.add(text);
  }

  ranPython({ text }: Pick<Source, 'text'>, value: Value): void {
    this.answered(value);
    const written = new Set(numbersIn(text));
    for (const number of textsIn(value).flatMap(numbersIn))
      if (!written.has(number)) this.pythonSums.add(number);
  }

  /** Takes numbers that are known to be worked out from the minion's own. */
  calculated(numbers: Iterable<string>): void {
    for (const number of numbers)
      for (const texts of [this.#derived, this.#calculated, this.#printed]) texts.add(number);
  }

  /** An operator, filter or method made `result` from nothing but `operands`. */
  computed(operands: Value[], result: Value): void {
    const results = textsIn(result);
    const leaves = leavesOf(operands);
    // An object, such as an imported file, may hold any text.
    if (results.length === 0 || leaves.some((leaf) => leaf instanceof Opaque)) return;
    const inputs = new Set(textsIn(leaves));
    const isArithmetic = leaves.every((each) => magnitude(each) !== undefined);
    const made = isArithmetic ? results : results.filter((text) => !inputs.has(text));
    // It only chose among its operands.
    if (made.length === 0) return;
    const isSplit = isCollection(result);
    if (!isSplit) this.#noteIngredients(operands, inputs, made);

    const own = [...inputs].filter((text) => this.#derived.has(text));
    const held = [...inputs].filter((text) => !this.#derived.has(text));
    if (own.length === 0 && held.length > 0) return;
    for (const text of held) this.#mixedIn.add(text);
    const reported = own.filter((text) => this.#reported.has(text));
    const isMixed = reported.length < inputs.size;
    const staysHeld = (text: string): boolean =>
      (isMixed && DIGEST.test(text)) ||
      (!anyHolds(reported, text) && anyHolds(isSplit ? this.#mixedIn : held, text));
    const derived = made.filter((text) => isArithmetic || !staysHeld(text));
    for (const text of derived) this.#derived.add(text);
    for (const text of isArithmetic ? derived : []) this.#calculated.add(text);
    // One item of a table that was parsed must not bring the whole table along.
    if (isSplit) this.#noteIngredients(operands, inputs, derived);
  }

  #noteIngredients(given: Value[], inputs: ReadonlySet<string>, made: readonly string[]): void {
    const operands = new Set(textsIn(given.filter((one) => !isCollection(one))));
    const members = new Set(textsIn(given.filter(isCollection)));
    const offered = new Set([...inputs].flatMap((text) => text.match(WORD) ?? []));
    for (const text of made) {
      const words = new Set(text.match(WORD)?.filter((word) => offered.has(word)));
      remembered(this.#madeFrom, text, () => []).push({ operands, members, words });
    }
  }

  /** All that the printed texts were worked out from, at any remove, through the texts that pass `follows`. */
  #ingredients(follows: (text: string) => boolean): Ingredients {
    const all = noIngredients();
    const [pending, taken] = [new Set(this.#printed), new Set<Set<string>>()];
    // The loop also reaches the texts that it adds.
    for (const text of pending) {
      for (const ingredients of (follows(text) && this.#madeFrom.get(text)) || []) {
        for (const part of ['operands', 'members', 'words'] as const) {
          if (taken.has(ingredients[part])) continue;
          taken.add(ingredients[part]);
          for (const one of ingredients[part]) {
            all[part].add(one);
            if (part !== 'words') pending.add(one);
          }
        }
      }
    }
    return all;
  }

  /** What all that was printed was worked out from. */
  ingredients(): Ingredients {
    return this.#ingredients(() => true);
  }

  /** The minion's own text that may be in the pillar, the words that are surely its own, and what that text was worked out from. */
  own(): { texts: Set<string>; words: Set<string>; ingredients: Ingredients } {
    const isDerived = (text: string): boolean => this.#derived.has(text);
    const ingredients = this.#ingredients((text) => isDerived(text) && !this.#reported.has(text));
    const texts = [...this.#printed, ...ingredients.operands, ...ingredients.members].filter(
      isDerived,
    );
    const words = new Set(
      [...this.#reported, ...this.#calculated].flatMap((text) => text.match(WORD) ?? []),
    );
    return { texts: new Set([...texts, ...texts.map(asRead)]), words, ingredients };
  }
}
