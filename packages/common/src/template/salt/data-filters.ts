import { BrineError } from '../../errors/error.ts';
import { divide } from '../../python/arithmetic.ts';
import { DictView, ValueSet } from '../../python/collections.ts';
import { updateDict, valueOr } from '../../python/dict-methods.ts';
import { encode } from '../../python/encodings.ts';
import { asDict, asInteger, asText, wrongType } from '../../python/expect.ts';
import { extendList } from '../../python/list-methods.ts';
import { toFloat } from '../../python/numbers.ts';
import { add } from '../../python/operators.ts';
import { contains, iterableOf, length, sorted, toList } from '../../python/sequences.ts';
import { checkExtent } from '../../python/show.ts';
import { type Builtin, type Builtins, define } from '../../python/signature.ts';
import { Undefined } from '../../python/undefined.ts';
import { equals } from '../../values/compare.ts';
import { OrderedDict } from '../../values/ordered.ts';
import { str } from '../../values/repr.ts';
import { traverse } from '../../values/traverse.ts';
import {
  Dict,
  dict,
  Float,
  isInteger,
  isList,
  Opaque,
  truthy,
  Tuple,
  type Value,
} from '../../values/value.ts';
import { callMethod, ownAttribute } from '../runtime/access.ts';

/** Whether Python would refuse to hash it. Salt's filters give sets for anything else. */
function isMutable(value: Value): boolean {
  if (value instanceof DictView) return value.part !== 'values';
  return isList(value) || value instanceof Dict || value instanceof ValueSet;
}

/** A growing collection with a quick `has` for scalars, and a slow one for the rest. */
class Seen {
  readonly #scalars = new Dict();
  readonly #others: Value[] = [];

  constructor(items: Value[] = []) {
    for (const item of items) this.add(item);
  }

  has(item: Value): boolean {
    return isScalar(item) ? this.#scalars.has(item) : contains(this.#others, item);
  }

  add(item: Value): void {
    if (isScalar(item)) this.#scalars.set(item, null);
    else this.#others.push(item);
  }
}

const isScalar = (value: Value): boolean => typeof value !== 'object' || value instanceof Float;

function distinct(items: Value[]): Value[] {
  const seen = new Seen();
  return items.filter((item) => {
    const isNew = !seen.has(item);
    if (isNew) seen.add(item);
    return isNew;
  });
}

function having(items: Value, other: Value, isShared: boolean): Value[] {
  const seen = new Seen(toList(other));
  const has = (item: Value): boolean =>
    typeof other === 'string' ? contains(other, item) : seen.has(item);
  return toList(items).filter((item) => has(item) === isShared);
}

function setOperation(combine: (a: Value, b: Value) => Value[]): Builtin {
  return define('lst2', (a, b) =>
    isMutable(a) || isMutable(b)
      ? distinct(combine(a, b))
      : new ValueSet(combine(toList(a), toList(b))),
  );
}

const isNested = (value: Value): boolean =>
  typeof value !== 'string' && iterableOf(value) !== undefined;

function flatten(value: Value, levels: number, keepsNulls: boolean): Value[] {
  return toList(value).flatMap((item) => {
    if (!keepsNulls && contains([null, 'None', 'null'], item)) return [];
    return levels > 0 && isNested(item) ? flatten(item, levels - 1, keepsNulls) : [item];
  });
}

function toBool(value: Value): boolean {
  if (typeof value === 'string') return ['yes', '1', 'true'].includes(value.toLowerCase());
  if (isInteger(value)) return value > 0;
  return isMutable(value) ? length(value) > 0 : value === true;
}

function compareDicts(old: Dict, current: Dict): Dict {
  const changes = new Dict();
  for (const key of new Dict([...current, ...old]).keys()) {
    const [before, after] = [valueOr(old, key, ''), valueOr(current, key, '')];
    if (!current.has(key)) changes.set(key, dict({ new: after, old: before }));
    else if (!old.has(key) || !equals(before, after))
      changes.set(key, dict({ old: before, new: after }));
  }
  return changes;
}

function compareLists(old: Value, current: Value): Dict {
  const [added, removed] = [having(current, old, false), having(old, current, false)];
  return dict({
    new: added.length > 0 ? added : undefined,
    old: removed.length > 0 ? removed : undefined,
  });
}

function textToBytes(value: Value): Value {
  if (typeof value === 'string') return encode(value);
  if (Array.isArray(value)) return value.map(textToBytes);
  if (!(value instanceof Dict)) return value;
  return new Dict(Array.from(value, ([key, item]) => [textToBytes(key), textToBytes(item)]));
}

/** A filter that replaces the value at a path, making mappings on the way, and gives its input. */
function atPath(change: (old: Value, value: Value, empty: Dict) => Value): Builtin {
  return define(
    'keys value delimiter? ordered_dict?',
    (root, path, value, delimiter = ':', ordered = false) => {
      const empty = (): Dict => (truthy(ordered) ? new OrderedDict() : new Dict());
      const keys = asText(path, 'the path').split(asText(delimiter));
      const last = keys.pop() ?? '';
      let parent = asDict(root);
      for (const key of keys) {
        const child = parent.get(key);
        const next = child instanceof Dict ? child : empty();
        parent.set(key, next);
        parent = next;
      }
      parent.set(last, change(valueOr(parent, last, null), value, empty()));
      return root;
    },
  );
}

function extended(old: Value, items: Value): Value {
  const list = old ?? [];
  if (!isList(list)) throw wrongType('a list at the last key', list);
  extendList(list, items);
  return list;
}

const encodeDict = define('', (value) => textToBytes(checkExtent(asDict(value))));
const encodeList = define('', (value) => textToBytes(checkExtent(toList(value))));
const countTrue = (items: Value): number => toList(items).filter(truthy).length;

function toEntries(value: Value): Dict[] {
  if (!(value instanceof Dict) && !Array.isArray(value))
    throw wrongType('a mapping or list', value);
  return [...value.entries()].map(([key, item]) => dict({ key, value: item }));
}

/** As in jq, the fields may be in any case, and `name` may stand for `key`. */
function fromEntry(entry: Value): [Value, Value] {
  const fields = new Dict(
    Array.from(asDict(entry), ([name, item]) => [str(name).toLowerCase(), item]),
  );
  const key = fields.get('key') ?? fields.get('name');
  if (key === undefined) throw new BrineError("an entry needs a 'key' or 'name'");
  return [key, fields.get('value') ?? null];
}

export const DATA_FILTERS: Builtins = {
  to_entries: define('', toEntries),
  from_entries: define('', (entries) => new Dict(toList(entries).map(fromEntry))),
  skip: define('', () => ''),
  to_bool: define('', toBool),
  is_list: define('', isList),
  is_iter: define('', isNested),
  sequence: define('', (value) =>
    Array.isArray(value) || value instanceof Dict || value instanceof ValueSet ? value : [value],
  ),
  traverse: define('key default? delimiter?', (value, path, fallback = null, delimiter = ':') => {
    if (value instanceof Undefined) throw value.error();
    const found = traverse(value, path instanceof Opaque ? path.toData() : path, asText(delimiter));
    return found === undefined ? fallback : found;
  }),
  unique: define('', (value) =>
    isMutable(value) ? distinct(toList(value)) : new ValueSet(toList(value)),
  ),
  union: setOperation((a, b) => toList(add(a, b))),
  intersect: setOperation((a, b) => having(a, b, true)),
  difference: setOperation((a, b) => having(a, b, false)),
  symmetric_difference: setOperation((a, b) => having(add(a, b), having(a, b, true), false)),
  avg: define('', (value) => {
    if (isMutable(value) || value instanceof Tuple)
      return divide(toList(value).reduce(add, 0), length(value));
    const number = toFloat(value);
    if (!number) throw wrongType('a list or a number', value);
    return number;
  }),
  flatten: define('levels? preserve_nulls?', (value, levels = null, keepsNulls = false) =>
    flatten(checkExtent(value), levels === null ? Infinity : asInteger(levels), truthy(keepsNulls)),
  ),
  sorted_ignorecase: define('', (value) =>
    sorted(toList(value), (item) => asText(item).toLowerCase()),
  ),
  substring_in_list: define('list_to_search', (sought, items) =>
    toList(items).some((item) => contains(item, sought)),
  ),
  exactly_n_true: define(
    'amount?',
    (items, count = 1) => countTrue(items) === Math.max(0, asInteger(count)),
  ),
  exactly_one_true: define('', (items) => countTrue(items) === 1),
  compare_dicts: define('new', (old, current) => compareDicts(asDict(old), asDict(current))),
  compare_lists: define('new', compareLists),
  json_encode_dict: encodeDict,
  json_decode_dict: encodeDict,
  json_encode_list: encodeList,
  json_decode_list: encodeList,
  set_dict_key_value: atPath((_, value) => value),
  update_dict_key_value: atPath((old, value, empty) =>
    updateDict(asDict(old ?? empty, 'the last key'), [value]),
  ),
  append_dict_key_value: atPath((old, value) => extended(old, [value])),
  extend_dict_key_value: atPath(extended),
  method_call(value, [name = null, ...args], kwargs, frame, at = 0) {
    if (ownAttribute(value, asText(name)) === undefined) return null;
    const result = callMethod(value, asText(name), args, kwargs, frame, at);
    if (!(result instanceof Promise)) return result;
    result.catch(() => undefined);
    throw new BrineError('method_call cannot wait for a macro or function; call it directly');
  },
};
