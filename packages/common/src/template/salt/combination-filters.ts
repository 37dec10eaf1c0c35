import { BrineError } from '../../errors/error.ts';
import { Generator } from '../../python/collections.ts';
import { asInteger } from '../../python/expect.ts';
import { checkLimit } from '../../python/limits.ts';
import { multiply } from '../../python/operators.ts';
import { toList } from '../../python/sequences.ts';
import { type Builtin, type Builtins, define, variadic } from '../../python/signature.ts';
import { truthy, tuple, type Value } from '../../values/value.ts';

/** The indexes that may follow those chosen so far. */
type Choices = (chosen: readonly number[]) => Iterable<number>;

function* upTo(start: number, stop: number): Iterable<number> {
  for (let i = start; i < stop; i += 1) yield i;
}

function* selections(size: number, choices: Choices, chosen: number[] = []): Iterable<number[]> {
  if (chosen.length === size) yield chosen;
  else for (const next of choices(chosen)) yield* selections(size, choices, [...chosen, next]);
}

function* tuples(
  size: number,
  choices: Choices,
  pool: (place: number) => Value[] | undefined,
): Iterable<Value> {
  let items = 0;
  for (const chosen of selections(size, choices)) {
    checkLimit('items', (items += size));
    yield tuple(chosen.map((index, place) => pool(place)?.[index] ?? null));
  }
}

function drawing(choicesFor: (count: number, size: number) => Choices): Builtin {
  return define('r?', (value, wanted = null) => {
    const items = toList(value);
    const size = asInteger(wanted ?? items.length);
    if (size < 0) throw new BrineError('the number of items to draw must not be negative');
    return new Generator(tuples(size, choicesFor(items.length, size), () => items));
  });
}

function zipped(values: Value[], pick: 'min' | 'max', filler: Value): Generator {
  const lists = values.map(toList);
  const length = Math[pick](...lists.map((list) => list.length));
  const row = (i: number): Value =>
    tuple(lists.map((list) => (i < list.length ? (list[i] ?? null) : filler)));
  return new Generator(Array.from({ length }, (_, i) => row(i)));
}

/** The filters that Salt takes from Python's `itertools`. */
export const COMBINATION_FILTERS: Builtins = {
  combinations: drawing(
    (count, size) => (chosen) => upTo((chosen.at(-1) ?? -1) + 1, count - size + chosen.length + 1),
  ),
  combinations_with_replacement: drawing((count) => (chosen) => upTo(chosen.at(-1) ?? 0, count)),
  permutations: drawing(
    (count, size) => (chosen) =>
      [...upTo(0, size > count ? 0 : count)].filter((i) => !chosen.includes(i)),
  ),
  product: variadic('repeat?', (values, repeat = 1) => {
    const pools = toList(multiply(values.map(toList), repeat)).map(toList);
    const isEmpty = pools.some((pool) => pool.length === 0);
    const choices: Choices = ({ length }) => upTo(0, isEmpty ? 0 : (pools[length]?.length ?? 0));
    return new Generator(tuples(pools.length, choices, (place) => pools[place]));
  }),
  compress: define('selectors', (value, selectors) => {
    const keeps = toList(selectors);
    return new Generator(toList(value).filter((_, i) => truthy(keeps[i] ?? false)));
  }),
  zip: variadic('', (values) => zipped(values, 'min', null)),
  zip_longest: variadic('fillvalue?', (values, filler = null) => zipped(values, 'max', filler)),
};
