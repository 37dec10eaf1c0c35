import { AggregateDict, AggregateList, asAggregate } from './aggregate.ts';
import { BrineError } from '../errors/error.ts';
import { MAX_DEPTH, TOO_DEEP } from './limits.ts';
import { OrderedDict } from './ordered.ts';
import { Dict, Opaque, tuple, Tuple, type Value } from './value.ts';

/** A new mapping of the same kind. */
export function emptyLike(mapping: Dict): Dict {
  if (mapping instanceof AggregateDict) return new AggregateDict();
  return mapping instanceof OrderedDict ? new OrderedDict() : new Dict();
}

function copyAt(value: Value, depth: number): Value {
  if (typeof value !== 'object') return value;
  if (depth > MAX_DEPTH) throw new BrineError(`${TOO_DEEP}, or contains itself`);
  if (value instanceof Dict) {
    const copy = emptyLike(value);
    value.forEach((item, key) => copy.set(key, copyAt(item, depth + 1)));
    return copy;
  }
  if (value instanceof Opaque) return copyAt(value.toData(), depth + 1);
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => copyAt(item, depth + 1));
  if (value instanceof AggregateList) return asAggregate(items);
  return value instanceof Tuple ? tuple(items) : items;
}

/** A copy that shares no list or mapping with `value`. Template-only values become data. */
export function deepCopy(value: Dict): Dict;
export function deepCopy(value: Value): Value;
export function deepCopy(value: Value): Value {
  return copyAt(value, 0);
}
