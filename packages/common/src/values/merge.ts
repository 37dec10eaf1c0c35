import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { AggregateDict, AggregateList } from './aggregate.ts';
import { deepCopy, emptyLike } from './copy.ts';
import { MAX_DEPTH, TOO_DEEP } from './limits.ts';
import { Dict, hashKey, isList, Opaque, Tuple, type Value } from './value.ts';

export const MERGE_STRATEGIES = [
  'smart',
  'recurse',
  'aggregate',
  'overwrite',
  'list',
  'none',
] as const;

export interface MergeOptions {
  /** Two lists join, the later one adding the items that the earlier one lacks. */
  readonly lists?: boolean;
  /** The default renderer pipe. `smart` aggregates when it ends in yamlex, and else recurses. */
  readonly renderer?: string;
}

/** Text that is the same for two values exactly when they are equal. */
function fingerprint(value: Value, depth = 0): string {
  if (depth > MAX_DEPTH) throw new BrineError(`${TOO_DEEP}, or contains itself`);
  if (value instanceof Opaque) return fingerprint(value.toData(), depth + 1);
  if (value instanceof Dict) {
    const pairs = Array.from(value, (pair) => fingerprint(pair, depth));
    return `{${pairs.sort().join()}}`;
  }
  if (!Array.isArray(value)) return JSON.stringify(hashKey(value));
  const items = value.map((item) => fingerprint(item, depth + 1)).join();
  return value instanceof Tuple ? `(${items})` : `[${items}]`;
}

function fingerprints(items: Value[]): Set<string> {
  return new Set(items.map((item) => fingerprint(item)));
}

function lacking(known: ReadonlySet<string>, items: Value[]): Value[] {
  return items.filter((item) => !known.has(fingerprint(item)));
}

/**
 * Merges `source` into `target`, which changes. Mappings merge at every depth, and anything else
 * replaces what was there. `target` may come to share values with `source`.
 */
export function mergeInto(target: Dict, source: Dict, options: MergeOptions = {}): Dict {
  if (target === source) return target;
  for (const [key, later] of source) {
    const earlier = target.get(key);
    if (earlier instanceof Dict && later instanceof Dict) {
      mergeInto(earlier, later, options);
    } else if (options.lists && isList(earlier) && isList(later)) {
      target.set(key, [...earlier, ...lacking(fingerprints(earlier), later)]);
    } else {
      target.set(key, later);
    }
  }
  return target;
}

/**
 * Joins values as yamlex does: two that are both tagged `!aggregate` join, and otherwise the later
 * wins. What it has copied once it extends in place, so a key repeated n times costs O(n).
 */
export class Aggregator {
  readonly #ownMappings = new Set<Dict>();
  readonly #ownLists = new Map<Value[], Set<string>>();

  join(earlier: Value | undefined, later: Value): Value {
    if (earlier instanceof Dict && later instanceof Dict) return this.#mappings(earlier, later);
    if (earlier instanceof AggregateList && later instanceof AggregateList) {
      return this.#lists(earlier, later);
    }
    return later;
  }

  #mappings(earlier: Dict, later: Dict): Dict {
    let joined = emptyLike(later);
    if (earlier instanceof AggregateDict && later instanceof AggregateDict) {
      joined = this.#ownMappings.has(earlier) ? earlier : new AggregateDict(earlier);
    }
    this.#ownMappings.add(joined);
    for (const [key, value] of later) joined.set(key, this.join(earlier.get(key), value));
    return joined;
  }

  #lists(earlier: AggregateList, later: AggregateList): Value[] {
    const joined = this.#ownLists.has(earlier) ? earlier : AggregateList.from(earlier);
    const known = this.#ownLists.get(joined) ?? fingerprints(earlier);
    this.#ownLists.set(joined, known);
    for (const item of lacking(known, later)) {
      joined.push(item);
      known.add(fingerprint(item));
    }
    return joined;
  }
}

function aggregateInto(target: Dict, source: Dict): Dict {
  const aggregator = new Aggregator();
  for (const [key, later] of source) target.set(key, aggregator.join(target.get(key), later));
  return target;
}

/** Each key that both have comes to hold the pair of values. Keys only in `source` are dropped. */
function pairInto(target: Dict, source: Dict): Dict {
  for (const [key, earlier] of target) {
    const later = source.get(key);
    if (later !== undefined) target.set(key, [earlier, later]);
  }
  return target;
}

/** `mergeInto` by one of Salt's strategies, for a caller that owns both mappings. */
export function mergeIntoBy(
  target: Dict,
  source: Dict,
  strategy: string,
  options: MergeOptions = {},
): Dict {
  switch (strategy) {
    case 'smart':
      return /(^|\|)\s*yamlex\s*$|^yamlex_/.test(options.renderer ?? '')
        ? aggregateInto(target, source)
        : mergeInto(target, source, options);
    case 'recurse':
      return mergeInto(target, source, options);
    case 'none':
      return mergeInto(target, source);
    case 'aggregate':
      return aggregateInto(target, source);
    case 'list':
      return pairInto(target, source);
    case 'overwrite':
      for (const [key, later] of source) target.set(key, later);
      return target;
    default:
      throw new BrineError(
        `unknown merge strategy '${strategy}'${didYouMean(strategy, MERGE_STRATEGIES)}`,
      );
  }
}

/** A strategy that a tree names. A misspelt one is an error, but `recursive` or any other, such as True, means `recurse`. */
export function strategyNamed(name: string, warn: (text: string) => void): string {
  if ([...MERGE_STRATEGIES, 'list'].includes(name)) return name;
  const hint = didYouMean(name, MERGE_STRATEGIES);
  if (hint && !name.startsWith('recurs'))
    throw new BrineError(`unknown merge strategy '${name}'${hint}`);
  warn(`unknown merge strategy '${name}'; using recurse`);
  return 'recurse';
}

/** `later` merged over `earlier` by one of Salt's strategies. Neither changes. */
export function merge(
  earlier: Dict,
  later: Dict,
  strategy = 'smart',
  options: MergeOptions = {},
): Dict {
  return mergeIntoBy(deepCopy(earlier), deepCopy(later), strategy, options);
}
