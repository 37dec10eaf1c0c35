import { BrineError } from '../errors/error.ts';
import { equals } from '../values/compare.ts';
import { repr } from '../values/repr.ts';
import { truthy, type Value } from '../values/value.ts';
import type { CallingFrame } from './calling-frame.ts';
import { ValueSet } from './collections.ts';
import { asInteger, refusal } from './expect.ts';
import { checkLimit } from './limits.ts';
import { PythonObject } from './object.ts';
import { iterate, sorted, toList } from './sequences.ts';
import { type Builtin, type Builtins, define, variadic } from './signature.ts';

/** A method that changes its value and gives None. */
function change<Self>(
  signature: string,
  run: (self: Self, ...args: Value[]) => unknown,
): Builtin<Self> {
  return define(signature, (self, ...args) => {
    run(self, ...args);
    return null;
  });
}

function indexOf(list: Value[], value: Value, start = 0, stop = list.length): number {
  const offset = start < 0 ? Math.max(0, list.length + start) : start;
  const index = list.slice(start, stop).findIndex((item) => equals(item, value));
  if (index < 0) throw new BrineError(`${repr(value)} is not in the list`);
  return offset + index;
}

function sortKey(key: Value, item: Value, frame: CallingFrame): Value {
  if (!(key instanceof PythonObject && key.call)) throw refusal('key must be a function', key);
  const result = key.call([item], undefined, frame, 0);
  if (!(result instanceof Promise)) return result;
  result.catch(() => undefined);
  throw new BrineError("sort cannot wait for its key; use '| sort(attribute=...)'");
}

export function extendList(list: Value[], items: Value): void {
  const added = toList(items);
  checkLimit('items', list.length + added.length);
  for (const item of added) list.push(item);
}

export const TUPLE_METHODS: Builtins<Value[]> = {
  count: define('value', (self, value) => self.filter((item) => equals(item, value)).length),
  index: define('value start? stop?', (self, value, start = 0, stop = self.length) =>
    indexOf(self, value, asInteger(start), asInteger(stop)),
  ),
};

export const LIST_METHODS: Builtins<Value[]> = {
  ...TUPLE_METHODS,
  copy: define('', (self) => self.slice()),
  append: change('object', (self, value) => checkLimit('items', self.push(value))),
  extend: change('iterable', extendList),
  insert: change('index object', (self, index, value) => {
    checkLimit('items', self.length + 1);
    self.splice(asInteger(index), 0, value);
  }),
  remove: change('value', (self, value) => self.splice(indexOf(self, value), 1)),
  clear: change('', (self) => self.splice(0)),
  reverse: change('', (self) => self.reverse()),
  sort: define('key? reverse?', function (self, key = null, reverse = false) {
    const rank = (item: Value): Value => (key === null ? item : sortKey(key, item, this));
    for (const [i, item] of sorted(self, rank, truthy(reverse)).entries()) self[i] = item;
    return null;
  }),
  pop: define('index?', (self, index = -1) => {
    const item = self.at(asInteger(index));
    if (item === undefined) throw new BrineError(`the list has no item ${repr(index)} to pop`);
    self.splice(asInteger(index), 1);
    return item;
  }),
};

function keeping(set: ValueSet, others: Value[], whenShared: boolean): ValueSet {
  const sets = others.map((other) => new ValueSet(iterate(other)));
  const keeps = (item: Value): boolean => sets.every((each) => each.contains(item) === whenShared);
  return new ValueSet(set.toData().filter(keeps));
}

export const SET_METHODS: Builtins<ValueSet> = {
  add: change('value', (self, value) => self.members.set(value, null)),
  discard: change('value', (self, value) => self.members.delete(value)),
  copy: define('', (self) => new ValueSet(self.iterate())),
  union: variadic('', (sets) => new ValueSet(sets.flatMap(toList))),
  intersection: variadic('', ([self, ...others]) => keeping(self, others, true)),
  difference: variadic('', ([self, ...others]) => keeping(self, others, false)),
  issubset: define('other', (self, other) => self.isWithin(new ValueSet(iterate(other)))),
  issuperset: define('other', (self, other) => new ValueSet(iterate(other)).isWithin(self)),
  isdisjoint: define('other', (self, other) => keeping(self, [other], true).size() === 0),
};
