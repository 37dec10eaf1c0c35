import { OrderedDict } from './ordered.ts';
import { Dict, type Value } from './value.ts';

/** A mapping tagged `!aggregate` in yamlex: it joins another such instead of replacing it. */
export class AggregateDict extends OrderedDict {}

/** A list tagged `!aggregate`. `map` and `slice` give plain lists. */
export class AggregateList extends Array<Value> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

/** What the tag `!aggregate` makes of a value: a lone item counts as a list of one. */
export function asAggregate(value: Value): AggregateDict | AggregateList {
  if (value instanceof Dict) return new AggregateDict(value);
  const list = new AggregateList();
  for (const item of Array.isArray(value) ? value : value === null ? [] : [value]) list.push(item);
  return list;
}
