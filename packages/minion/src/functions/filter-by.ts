import { BrineError } from '@brine/common/errors/error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { mergeInto } from '@brine/common/values/merge.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, truthy, Tuple, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';

/** The arguments of a `filter_by` that follow its table and its key. */
export const filterOptions = {
  merge: takes(
    'mapping',
    anyValue
      .default(null)
      .describe(
        'Values to merge over the chosen entry, at every depth. They often come from pillar.',
      ),
  ),
  default: anyValue
    .default('default')
    .describe('The key of the entry to choose when no key matches.'),
  base: anyValue
    .default(null)
    .describe('The key of an entry with common values, over which the chosen entry is merged.'),
};

/** What to choose by: a path into the grains or the pillar. */
export interface Criterion {
  readonly kind: 'grain' | 'pillar';
  readonly data: Dict;
  readonly key: Value;
}

function matchingEntry(table: Dict, found: Value): Value {
  for (const item of Array.isArray(found) && !(found instanceof Tuple) ? found : [found]) {
    const text = str(item);
    const fits = ([key]: [Value, Value]): boolean =>
      str(key) === text || matchesGlob(str(key), text);
    const entry = [...table].find(fits)?.[1] ?? null;
    if (entry !== null) return entry;
  }
  return null;
}

function over(lower: Dict, upper: Value): Dict {
  if (upper instanceof Dict) return mergeInto(lower, upper);
  throw new BrineError('filter_by default and look-up values must both be dictionaries.');
}

function withBase(entry: Value, base: Value): Value {
  if (entry === null) return base;
  return base instanceof Dict ? over(deepCopy(base), entry) : entry;
}

/** As in Salt, this mutates the table's entry. Some `map.jinja` files rely on that. */
function withMerge(entry: Value, merge: Value): Value {
  if (!truthy(merge)) return entry;
  if (!(merge instanceof Dict)) {
    throw new BrineError('filter_by merge argument must be a dictionary.');
  }
  if (entry === null) return merge;
  if (entry instanceof Dict) return mergeInto(entry, deepCopy(merge));
  throw new BrineError(`filter_by cannot merge into ${repr(entry)}, which is not a dictionary`);
}

function whyNone(table: Dict, { kind, data, key }: Criterion, found: Value | undefined): string {
  const subject = `the ${kind === 'grain' ? 'grain' : 'pillar key'} ${repr(key)}`;
  if (found === undefined) {
    return `${subject} is not set${didYouMean(str(key), Array.from(data.keys(), str))}`;
  }
  // A pillar value may be a secret.
  const value = kind === 'grain' ? ` is ${repr(found)}, which` : '';
  return `${subject}${value} matches none of ${repr([...table.keys()])}`;
}

/** The entry of `table` whose key is the criterion's value, or matches it as a glob. */
export function filterBy(
  table: Dict,
  criterion: Criterion,
  options: Arguments<typeof filterOptions>,
  context: Pick<Context, 'render'>,
): Value {
  const found = traverse(criterion.data, criterion.key);
  const chosen =
    matchingEntry(table, found === undefined ? [] : found) ?? table.get(options.default) ?? null;
  const base = truthy(options.base) ? (table.get(options.base) ?? null) : null;
  const result = withMerge(withBase(chosen, base), options.merge);
  if (result === null) {
    const name = criterion.kind === 'grain' ? 'grains' : 'pillar';
    const reason = whyNone(table, criterion, found);
    context.render.note?.(
      `${name}.filter_by gave None: ${reason}, and the table has no ${repr(options.default)} entry`,
    );
  }
  return result;
}
