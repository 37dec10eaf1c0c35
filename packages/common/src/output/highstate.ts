import { dict, type Value } from '../values/value.ts';
import { nestedLines } from './nested.ts';
import type { Style } from './style.ts';

/** One minion's state run, as lines. */
export function highstateLines(id: string, run: Value, style: Style): string[] {
  return nestedLines(dict({ [id]: run }), { paint: style.paint });
}
