import { SourceError } from '../../errors/source-error.ts';
import type { Source } from '../../render/scope.ts';
import { str } from '../../values/repr.ts';
import { Dict, magnitude, Opaque, type Value } from '../../values/value.ts';
import { loadYaml } from '../../yaml/load.ts';

/** A hash of the tree's text and a grain is a password for whoever has that grain. */
const DIGEST = /^[\da-f-]{32,}$/;

/** All within a value that is no list or mapping, keys included. */
function leavesOf(value: Value, seen = new Set<Value>()): Value[] {
  if (!(value instanceof Dict || Array.isArray(value))) return [value];
  if (seen.has(value)) return [];
  seen.add(value);
  const items = value instanceof Dict ? [...value.keys(), ...value.values()] : value;
  return items.flatMap((item) => leavesOf(item, seen));
}

export const scalarsIn = (value: Value): Value[] =>
  leavesOf(value).filter((leaf) => !(leaf instanceof Opaque));

/** None and the booleans carry no text of anybody's. */
const textsIn = (value: Value): string[] =>
  scalarsIn(value)
    .filter((scalar) => scalar !== null && typeof scalar !== 'boolean')
    .map(str);

const anyHolds = (texts: Iterable<string>, part: string): boolean =>
  Array.from(texts).some((text) => text.includes(part));

/** What printed text becomes once it is read as YAML: `22.10` is 22.1. */
function asRead(text: string): string {
  if (!/^[\w.:+~-]{1,40}$/.test(text)) return text;
  try {
    return str(loadYaml(text, 'a printed value'));
  } catch (error) {
    if (error instanceof SourceError) return text;
    throw error;
  }
}

/**
 * Where the text in one compile came from. Text is the minion's own if it reported it, or a
 * template worked it out from such text. All other text is held by the tree or an external source.
 */
export class Provenance {
  /** The text of each file that was read, by its label. */
  readonly files = new Map<string, string>();
  /** The text that anything was worked out from. */
  readonly operands = new Set<string>();
  /** The held text that went into the minion's own text. */
  readonly mixedIn = new Set<string>();
  readonly #reported = new Set<string>();
  readonly #derived = new Set<string>();
  /** All that may have reached the pillar other than as a file's fixed text. */
  readonly #passedOn = new Set<string>();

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
    if (typeof value === 'boolean') this.#derived.add(str(value));
    for (const text of scalarsIn(value).map(str)) this.#passedOn.add(text);
  }

  /** An operator, filter or method made `result` from nothing but `operands`. */
  computed(operands: readonly Value[], result: Value): void {
    const results = textsIn(result);
    const leaves = leavesOf([...operands]);
    // An object, such as an imported file, may hold any text.
    if (results.length === 0 || leaves.some((leaf) => leaf instanceof Opaque)) return;
    const inputs = new Set(textsIn(leaves));
    const isArithmetic = leaves.every((each) => magnitude(each) !== undefined);
    const made = isArithmetic ? results : results.filter((text) => !inputs.has(text));
    // It only chose among its operands.
    if (made.length === 0) return;

    const own = [...inputs].filter((text) => this.#derived.has(text));
    const held = [...inputs].filter((text) => !this.#derived.has(text));
    for (const text of inputs) this.operands.add(text);
    if (own.length === 0 && held.length > 0) return;
    for (const text of held) this.mixedIn.add(text);
    for (const text of own) this.#passedOn.add(text);

    const isSplit = result instanceof Dict || Array.isArray(result);
    const isMixed = held.length > 0 || own.some((text) => !this.#reported.has(text));
    const staysHeld = (text: string): boolean =>
      (isMixed && DIGEST.test(text)) ||
      (!anyHolds(
        own.filter((each) => this.#reported.has(each)),
        text,
      ) &&
        anyHolds(isSplit ? this.mixedIn : held, text));
    for (const text of made) if (isArithmetic || !staysHeld(text)) this.#derived.add(text);
  }

  /** Takes what code gave whose workings cannot be seen: it may have used any grain that was read. */
  answered(value: Value): void {
    const answer = textsIn(value).join('\n');
    for (const text of this.#derived) if (answer.includes(text)) this.#passedOn.add(text);
  }

  /** The minion's own text that may be in the pillar. */
  own(): Set<string> {
    const texts = [...this.#passedOn].filter((text) => this.#derived.has(text));
    return new Set([...texts, ...texts.map(asRead)]);
  }
}
