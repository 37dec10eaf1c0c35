import { BrineError } from '../errors/error.ts';
import { emptyLike } from '../values/copy.ts';
import { repr } from '../values/repr.ts';
import { Dict, tuple, type Value } from '../values/value.ts';
import { DictView } from './collections.ts';
import { checkLimit } from './limits.ts';
import { iterate, toList, unpack } from './sequences.ts';
import { type Builtins, define } from './signature.ts';
import { Undefined } from './undefined.ts';

/** Python's `update`: from a mapping or from pairs, then from keywords. */
export function updateDict(target: Dict, args: Value[], kwargs?: Dict): Dict {
  const [source = [], ...extra] = args;
  if (extra.length > 0) throw new BrineError('expected one mapping, or one list of pairs');
  if (source instanceof Undefined) throw source.error();
  if (source instanceof Dict) for (const [key, value] of source) target.set(key, value);
  else {
    for (const pair of iterate(source)) {
      const [key = null, value = null] = unpack(pair, 2);
      target.set(key, value);
    }
  }
  for (const [key, value] of kwargs ?? []) target.set(key, value);
  checkLimit('items', target.size);
  return target;
}

export function valueOr(mapping: Dict, key: Value, fallback: Value): Value {
  const value = key instanceof Undefined && !key.isStrict ? undefined : mapping.get(key);
  return value === undefined ? fallback : value;
}

export const DICT_METHODS: Builtins<Dict> = {
  get: define('key default?', (self, key, fallback = null) => valueOr(self, key, fallback)),
  keys: define('', (self) => new DictView(self, 'keys')),
  values: define('', (self) => new DictView(self, 'values')),
  items: define('', (self) => new DictView(self, 'items')),
  copy: define('', (self) => updateDict(emptyLike(self), [self])),
  fromkeys: define(
    'iterable value?',
    (_, keys, value = null) => new Dict(toList(keys).map((key) => [key, value])),
  ),
  update(self, args, kwargs) {
    updateDict(self, args, kwargs);
    return null;
  },
  setdefault: define('key default?', (self, key, fallback = null) => {
    if (!self.has(key)) self.set(key, fallback);
    return valueOr(self, key, null);
  }),
  pop: define('key default?', (self, key, fallback?: Value) => {
    const value = self.has(key) ? self.get(key) : fallback;
    if (value === undefined) throw new BrineError(`${repr(key)} is not a key of the mapping`);
    self.delete(key);
    return value;
  }),
  popitem: define('', (self) => {
    const last = Array.from(self).at(-1);
    if (!last) throw new BrineError('the mapping is empty');
    self.delete(last[0]);
    return tuple(last);
  }),
  clear: define('', (self) => {
    self.clear();
    return null;
  }),
};
