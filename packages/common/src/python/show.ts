import { BrineError } from '../errors/error.ts';
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';
import { Generator } from './collections.ts';
import { checkLimit } from './limits.ts';

/** Refuses data that is too deep or, with shared parts counted each time, too big to write out. */
export function checkExtent<T extends Value>(root: T): T {
  let items = 0;
  let characters = 0;
  const visit = (value: Value, depth: number): void => {
    if (typeof value === 'string') checkLimit('text', (characters += value.length));
    if (!(value instanceof Dict) && !Array.isArray(value)) return;
    checkLimit('depth', depth);
    checkLimit('items', (items += value instanceof Dict ? value.size : value.length));
    for (const child of value.values()) visit(child, depth + 1);
  };
  visit(root, 1);
  return root;
}

/** Python's `str`, within the limits. */
export function show(value: Value): string {
  if (typeof value === 'string') return value;
  if (value instanceof Generator) {
    throw new BrineError("a generator has no text; add '| list' or '| join'");
  }
  return str(typeof value === 'object' ? checkExtent(value) : value);
}
