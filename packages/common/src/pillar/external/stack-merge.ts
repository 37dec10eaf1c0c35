import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { equals } from '../../values/compare.ts';
import { str } from '../../values/repr.ts';
import { child } from '../../values/traverse.ts';
import { Dict, type Value } from '../../values/value.ts';

const MARKER = '__';
const DEFAULT = 'merge-last';
const STRATEGIES = [DEFAULT, 'merge-first', 'remove', 'overwrite'] as const;
type Strategy = (typeof STRATEGIES)[number];

/** A stack file names a strategy that does not exist, in the mapping `holder`. */
export class UnknownStrategy extends BrineError {
  constructor(
    name: string,
    readonly holder: Dict,
  ) {
    const hint = didYouMean(name, STRATEGIES) || ` (there are ${STRATEGIES.join(', ')})`;
    super(`Unknown strategy "${name}"${hint}`);
  }
}

/** The mapping that holds a value's `__` key: the value itself, or the first item of a list. */
function markerOf(value: Value | undefined): Dict | undefined {
  const holder = Array.isArray(value) ? value[0] : value;
  return holder instanceof Dict && holder.has(MARKER) ? holder : undefined;
}

function strategyOf(value: Value | undefined): Strategy {
  const holder = markerOf(value);
  if (!holder) return DEFAULT;
  const name = str(holder.get(MARKER) ?? null);
  const strategy = STRATEGIES.find((known) => known === name);
  if (!strategy) throw new UnknownStrategy(name, holder);
  return strategy;
}

/** Throws `UnknownStrategy`, even for a value that has nothing to merge with yet. */
export function checkStrategies(value: Value): void {
  strategyOf(value);
  if (value instanceof Dict) for (const item of value.values()) checkStrategies(item);
}

/** The strategy that governs a path in a stack file: the outermost that is not the default. */
export function strategyAt(value: Value | undefined, [step, ...rest]: readonly string[]): Strategy {
  const strategy = strategyOf(value);
  if (strategy !== DEFAULT || value === undefined || step === undefined) return strategy;
  return strategyAt(child(value, step), rest);
}

function unmarkedMapping(mapping: Dict): Dict {
  const pairs = [...mapping].filter(([key]) => key !== MARKER);
  return new Dict(pairs.map(([key, item]) => [key, unmarked(item)] as const));
}

const unmarkedList = (items: Value[]): Value[] => (markerOf(items) ? items.slice(1) : items);

function unmarked(value: Value): Value {
  if (value instanceof Dict) return unmarkedMapping(value);
  return Array.isArray(value) ? unmarkedList(value) : value;
}

function stackLists(earlier: Value[], later: Value[]): Value[] {
  const items = unmarkedList(later);
  const strategy = strategyOf(later);
  if (strategy === 'overwrite') return items;
  if (strategy === 'remove') return earlier.filter((old) => !items.some((x) => equals(x, old)));
  return strategy === 'merge-first' ? [...items, ...earlier] : [...earlier, ...items];
}

function stackValues(earlier: Value | undefined, later: Value): Value {
  if (earlier instanceof Dict && later instanceof Dict) return stackMappings(earlier, later);
  if (Array.isArray(earlier) && Array.isArray(later)) return stackLists(earlier, later);
  return unmarked(later);
}

/** `later` stacked on `earlier`, by the strategies that `later` names. `earlier` may change. */
export function stackMappings(earlier: Dict, later: Dict): Dict {
  const strategy = strategyOf(later);
  if (strategy === 'overwrite') return unmarkedMapping(later);
  for (const [key, value] of later) {
    if (key === MARKER) continue;
    const old = earlier.get(key);
    if (strategy === 'remove') earlier.delete(key);
    else if (strategy === 'merge-first' && old !== undefined) {
      earlier.set(key, stackValues(unmarked(value), old));
    } else earlier.set(key, stackValues(old, value));
  }
  return earlier;
}
