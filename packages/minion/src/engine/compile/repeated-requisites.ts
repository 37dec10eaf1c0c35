import { REFERRING } from '../keywords.ts';
import { itemsOf } from '../order/reference.ts';
import type { Argument, Declaration } from './declaration.ts';

/** Two lists of these ask for one good target in each, which no single list can say. */
export const UNJOINABLE: readonly string[] = ['require_any', 'watch_any'];

/** Makes one list of each requisite that is given twice, in place. Salt keeps only the last. */
export function joinRepeatedRequisites(declaration: Declaration): void {
  const joined: Argument[] = [];
  for (const argument of declaration.args) {
    const { key, value } = argument;
    const joins = REFERRING.has(key) && !UNJOINABLE.includes(key);
    const at = joins ? joined.findIndex((earlier) => earlier.key === key) : -1;
    const first = at === -1 ? undefined : joined[at];
    if (first) joined[at] = { ...first, value: [...itemsOf(first.value), ...itemsOf(value)] };
    else joined.push(argument);
  }
  declaration.args = joined;
}
