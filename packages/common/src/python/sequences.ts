import { BrineError } from '../errors/error.ts';
import { compare, equals } from '../values/compare.ts';
import { Dict, Tuple, tuple, typeName, type Value } from '../values/value.ts';
import { DictView, Generator, Range } from './collections.ts';
import { asInteger, refusal } from './expect.ts';
import { checkLimit } from './limits.ts';
import { PythonObject } from './object.ts';
import { characters, textLength } from './text.ts';
import { Undefined } from './undefined.ts';

/** What `groupby` gives: a pair whose halves have names too. */
export class NamedPair extends Tuple {
  attribute(name: string): Value | undefined {
    return this[['grouper', 'list'].indexOf(name)];
  }
}

export function iterableOf(value: Value): Iterable<Value> | undefined {
  if (typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array)
    return value;
  if (value instanceof Dict) return new DictView(value, 'keys').iterate();
  return value instanceof PythonObject ? value.iterate?.() : undefined;
}

export function iterate(value: Value): Iterable<Value> {
  const items = iterableOf(value);
  if (items === undefined) throw new BrineError(`'${typeName(value)}' object is not iterable`);
  return items;
}

/** A new list of the value's items. */
export function toList(value: Value): Value[] {
  if (Array.isArray(value)) return value.slice();
  const items: Value[] = [];
  for (const item of iterate(value)) checkLimit('items', items.push(item));
  return items;
}

export function sizeOf(value: Value): number | undefined {
  if (typeof value === 'string') return textLength(value);
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Dict) return value.size;
  return value instanceof PythonObject ? value.size?.() : undefined;
}

export function length(value: Value): number {
  const size = sizeOf(value);
  if (size !== undefined) return size;
  const hint = value instanceof Generator ? "; add '| list' first" : '';
  throw new BrineError(`a value of type '${typeName(value)}' has no length${hint}`);
}

export function unpack(value: Value, count: number): Value[] {
  const items = Array.isArray(value) ? value : toList(value);
  if (items.length === count) return items;
  const fault = items.length > count ? 'too many' : 'not enough';
  throw new BrineError(`${fault} values to unpack (expected ${count}, got ${items.length})`);
}

export function elementAt(sequence: Value, index: number): Value | undefined {
  if (typeof sequence === 'string') return characters(sequence).at(index);
  return Array.isArray(sequence) || sequence instanceof Uint8Array ? sequence.at(index) : undefined;
}

export function contains(container: Value, value: Value): boolean {
  if (container instanceof Dict) {
    return !(value instanceof Undefined && !value.isStrict) && container.has(value);
  }
  if (typeof container === 'string') {
    if (typeof value === 'string') return container.includes(value);
    throw refusal(`only text can be 'in' text, not ${typeName(value)}`, value);
  }
  if (container instanceof Uint8Array) {
    return Buffer.from(container).includes(
      value instanceof Uint8Array ? Buffer.from(value) : asInteger(value),
    );
  }
  if (container instanceof PythonObject && container.contains) return container.contains(value);
  for (const item of iterate(container)) if (equals(item, value)) return true;
  return false;
}

function sliceBounds(size: number, bounds: Value[]): [start: number, stop: number, step: number] {
  const [start, stop, step = 1] = bounds.map((bound) =>
    bound === null ? undefined : asInteger(bound, 'the bound of a slice'),
  );
  if (step === 0) throw new BrineError('the step of a slice must not be zero');
  const [lowest, highest] = step > 0 ? [0, size] : [-1, size - 1];
  const clamp = (index: number): number =>
    Math.min(highest, Math.max(lowest, index < 0 ? index + size : index));
  const [first, last] = step > 0 ? [lowest, highest] : [highest, lowest];
  return [
    start === undefined ? first : clamp(start),
    stop === undefined ? last : clamp(stop),
    step,
  ];
}

function pick<T>(items: ArrayLike<T>, bounds: Value[]): T[] {
  const [start, stop, step] = sliceBounds(items.length, bounds);
  const picked: T[] = [];
  for (let i = start; step > 0 ? i < stop : i > stop; i += step) {
    const item = items[i];
    if (item !== undefined) picked.push(item);
  }
  return picked;
}

export function slice(value: Value, bounds: Value[]): Value {
  if (typeof value === 'string') {
    const all = characters(value);
    const [start, stop, step] = sliceBounds(all.length, bounds);
    return step === 1 && all === value ? value.slice(start, stop) : pick(all, bounds).join('');
  }
  if (value instanceof Tuple) return tuple(pick(value, bounds));
  if (Array.isArray(value)) return pick(value, bounds);
  if (value instanceof Uint8Array) return Uint8Array.from(pick(value, bounds));
  if (!(value instanceof Range)) throw refusal(`cannot slice a '${typeName(value)}'`, value);
  const [start, stop, step] = sliceBounds(value.size(), bounds);
  const at = (index: number): number => value.start + index * value.step;
  return new Range(at(start), at(stop), step * value.step);
}

/** A stable sort into a new list. Reversing keeps equal items in their order. */
export function sorted(items: Value[], key: (item: Value) => Value, reverse = false): Value[] {
  const sign = reverse ? -1 : 1;
  return items
    .map((item) => ({ item, key: key(item) }))
    .sort((a, b) => sign * compare(a.key, b.key))
    .map(({ item }) => item);
}
