import { BrineError } from '../errors/error.ts';
import { equals } from './compare.ts';
import { deepCopy } from './copy.ts';
import { Dict, type Value } from './value.ts';

export const MERGE_STRATEGIES = ['smart', 'recurse', 'aggregate', 'overwrite', 'none'] as const;

export interface MergeOptions {
  /** Two lists join, the later one adding the items that the earlier one lacks. */
  readonly lists?: boolean;
}

/**
 * Merges `source` into `target`, which changes. Mappings merge at every depth, and anything else
 * replaces what was there. `target` may come to share values with `source`.
 */
export function mergeInto(target: Dict, source: Dict, options: MergeOptions = {}): Dict {
  for (const [key, later] of source) {
    const earlier = target.get(key);
    if (earlier instanceof Dict && later instanceof Dict) {
      mergeInto(earlier, later, options);
    } else if (options.lists && Array.isArray(earlier) && Array.isArray(later)) {
      target.set(key, [...earlier, ...lacking(earlier, later)]);
    } else {
      target.set(key, later);
    }
  }
  return target;
}

function lacking(earlier: Value[], later: Value[]): Value[] {
  const texts = new Set(earlier.filter((item) => typeof item === 'string'));
  return later.filter((item) =>
    typeof item === 'string' ? !texts.has(item) : !earlier.some((other) => equals(other, item)),
  );
}

/** `later` merged over `earlier` by one of Salt's strategies. Neither changes. */
export function merge(
  earlier: Dict,
  later: Dict,
  strategy = 'smart',
  options: MergeOptions = {},
): Dict {
  if (strategy === 'overwrite') return deepCopy(new Dict([...earlier, ...later]));
  if (['smart', 'recurse', 'none'].includes(strategy)) {
    return mergeInto(deepCopy(earlier), deepCopy(later), options);
  }
  throw new BrineError(`unknown merge strategy '${strategy}'`);
}
