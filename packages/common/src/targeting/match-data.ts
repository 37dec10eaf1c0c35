import { BrineError } from '../errors/error.ts';
import { MASK } from '../log/secret-set.ts';
import { str } from '../values/repr.ts';
import { traverse } from '../values/traverse.ts';
import { Dict, type Value } from '../values/value.ts';

/** Makes the test that a leaf's lower-cased text must pass. */
export type LeafTest = (pattern: string) => (text: string) => boolean;

/** The master stores no decrypted value, so it cannot tell whether one matches. */
export class ReadsSecret extends BrineError {
  constructor() {
    super('the target reads a decrypted value, which the master does not store');
  }
}

/** Each further part multiplies the ways to divide a target between its keys and its pattern. */
export const MAX_PARTS = 16;

/**
 * Compiles `key:subkey:pattern`. Keys and patterns may themselves hold the delimiter, so every way
 * of dividing the parts is tried. Keys on the way are exact, but `*` stands for any. The last
 * part is a pattern, which ignores case, for a value, a list's item or a mapping's key.
 */
export function dataMatcher(
  expression: string,
  delimiter: string,
  leafTest: LeafTest,
): (data: Dict, masked?: boolean) => boolean {
  const parts = expression.split(delimiter);
  const rests = parts.map((_, from) => parts.slice(from).join(delimiter));
  const tests = rests.map((rest) => leafTest(rest));
  let hasMasks = false;

  /** Whether `value`, which the parts before `from` led to, satisfies the others. */
  function satisfies(value: Value, from: number): boolean {
    if (value instanceof Dict) return value.size > 0 && holds(value, from);
    if (!Array.isArray(value)) return passes(value, from);
    return value.some((item) => (item instanceof Dict && holds(item, from)) || passes(item, from));
  }

  function passes(leaf: Value, from: number): boolean {
    const isMasked = hasMasks && typeof leaf === 'string' && leaf.includes(MASK);
    if (isMasked && rests[from] !== '*') throw new ReadsSecret();
    return Boolean(tests[from]?.(str(leaf).toLowerCase()));
  }

  function holds(mapping: Dict, from: number): boolean {
    const rest = rests[from] ?? '';
    if (rest === '*' || mapping.has(rest) || descends(mapping, from)) return true;
    // Anywhere else, a delimiter in the rest parts two keys.
    const isOnePattern = from === parts.length - 1 || parts[from]?.endsWith('(?');
    return Boolean(isOnePattern) && [...mapping.keys()].some((key) => passes(key, from));
  }

  function descends(mapping: Dict, from: number): boolean {
    if (parts[from] === '*' && from + 1 < parts.length) {
      return holds(mapping, from + 1) || [...mapping.values()].some((v) => satisfies(v, from + 1));
    }
    for (let end = parts.length - 1; end > from; end -= 1) {
      const found = traverse(mapping, parts.slice(from, end));
      if (found !== undefined && satisfies(found, end)) return true;
    }
    return false;
  }

  return (data, masked = false) => {
    hasMasks = masked;
    return descends(data, 0);
  };
}
