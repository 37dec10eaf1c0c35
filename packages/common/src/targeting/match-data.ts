import { str } from '../values/repr.ts';
import { traverse } from '../values/traverse.ts';
import { Dict, type Value } from '../values/value.ts';

/** Makes the test that a leaf's lower-cased text must pass. */
export type LeafTest = (pattern: string) => (text: string) => boolean;

/** Each further part multiplies the ways to divide a target between its keys and its pattern. */
export const MAX_PARTS = 16;

/**
 * Compiles `key:subkey:pattern`. Keys and patterns may themselves hold the delimiter, so every way
 * of dividing the parts is tried. Keys are exact, but `*` stands for any; values ignore case.
 */
export function dataMatcher(
  expression: string,
  delimiter: string,
  leafTest: LeafTest,
): (data: Dict) => boolean {
  const parts = expression.split(delimiter);
  const rests = parts.map((_, from) => parts.slice(from).join(delimiter));
  const tests = rests.map((rest) => leafTest(rest));

  /** Whether `value`, which the parts before `from` led to, satisfies the others. */
  function satisfies(value: Value, from: number): boolean {
    if (value instanceof Dict) return value.size > 0 && holds(value, from);
    const passes = (leaf: Value): boolean => Boolean(tests[from]?.(str(leaf).toLowerCase()));
    if (!Array.isArray(value)) return passes(value);
    return value.some((item) => (item instanceof Dict && holds(item, from)) || passes(item));
  }

  function holds(mapping: Dict, from: number): boolean {
    const rest = rests[from] ?? '';
    return rest === '*' || mapping.has(rest) || descends(mapping, from);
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

  return (data) => descends(data, 0);
}
