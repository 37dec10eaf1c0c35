import { BrineError } from '../../errors/error.ts';
import type { CallingFrame } from '../../python/calling-frame.ts';
import { DictView, Generator, Range } from '../../python/collections.ts';
import { asDict, asInteger, asText, wrongType } from '../../python/expect.ts';
import { add, comparisons, multiply } from '../../python/operators.ts';
import {
  iterate,
  length,
  NamedPair,
  slice,
  sorted,
  toList,
  unpack,
} from '../../python/sequences.ts';
import { show } from '../../python/show.ts';
import { type Builtin, type Builtins, define } from '../../python/signature.ts';
import { join } from '../../python/text.ts';
import { Undefined } from '../../python/undefined.ts';
import { equals } from '../../values/compare.ts';
import { truthy, tuple, type Value } from '../../values/value.ts';
import { missingMember, ownAttribute } from '../runtime/access.ts';
import { pathReader, type Reader } from './selection.ts';

export function folding(read: Reader, caseSensitive: Value): Reader {
  if (truthy(caseSensitive)) return read;
  return (item) => {
    const key = read(item);
    return typeof key === 'string' ? key.toLowerCase() : key;
  };
}

function orMissing(item: Value | undefined, frame: CallingFrame): Value {
  return item === undefined ? frame.missing(() => 'the sequence is empty') : item;
}

function groups(items: Value, read: Reader, key: Reader): Value[] {
  const found: [first: Value, members: Value[]][] = [];
  for (const item of sorted(toList(items), key)) {
    const last = found.at(-1);
    if (last && equals(key(last[0]), key(item))) last[1].push(item);
    else found.push([item, [item]]);
  }
  return found.map(([first, members]) => NamedPair.of<Value>(read(first), members));
}

function* batches(items: Value, size: Value, filler: Value): Iterable<Value> {
  let batch: Value[] = [];
  for (const item of iterate(items)) {
    if (equals(batch.length, size)) {
      yield batch;
      batch = [];
    }
    batch.push(item);
  }
  if (batch.length === 0) return;
  yield filler === null ? batch : add(batch, multiply([filler], asInteger(size) - batch.length));
}

/** Earlier columns take the odd items, and the filler goes on all the others. */
function* columns(value: Value, count: number, filler: Value): Iterable<Value> {
  if (count === 0) throw new BrineError('the number of slices must not be zero');
  const items = toList(value);
  const [size, longer] = [Math.floor(items.length / count), items.length % count];
  const start = (column: number): number => column * size + Math.min(column, longer);
  for (const i of new Range(0, count, 1).iterate()) {
    const column = items.slice(start(i), start(i + 1));
    yield filler !== null && i >= longer ? [...column, filler] : column;
  }
}

/** Salt's, which heed case and refuse an empty sequence, with Jinja's arguments. */
function extreme(operator: '<' | '>'): Builtin {
  return define('case_sensitive? attribute?', function (value, caseSensitive = true, path = null) {
    const key = folding(pathReader(path, this), caseSensitive);
    const items = toList(value);
    if (items.length === 0) throw new BrineError('the sequence is empty');
    return items.reduce((best, item) =>
      comparisons[operator](key(item), key(best)) ? item : best,
    );
  });
}

const size = define('', length);
const byDefault = define('default_value? boolean?', (value, fallback = '', ifFalse = false) =>
  value instanceof Undefined || (truthy(ifFalse) && !truthy(value)) ? fallback : value,
);

export const SEQUENCE_FILTERS: Builtins = {
  default: byDefault,
  d: byDefault,
  length: size,
  count: size,
  list: define('', toList),
  min: extreme('<'),
  max: extreme('>'),
  attr: define('name', function (value, name) {
    const found = ownAttribute(value, asText(name));
    return found === undefined ? missingMember(value, name, this) : found;
  }),
  items: define(
    '',
    (value) =>
      new Generator(
        value instanceof Undefined ? [] : new DictView(asDict(value), 'items').iterate(),
      ),
  ),
  first: define('', function (value) {
    const [first] = iterate(value);
    return orMissing(first, this);
  }),
  last: define('', function (value) {
    return orMissing((Array.isArray(value) ? value : toList(value)).at(-1), this);
  }),
  random: define('', function (value) {
    return orMissing(toList(value)[Math.floor(Math.random() * length(value))], this);
  }),
  reverse: define('', (value) => {
    if (typeof value === 'string') return slice(value, [null, null, -1]);
    const items = toList(value).reverse();
    return value instanceof Generator ? items : new Generator(items);
  }),
  join: define('d? attribute?', function (value, separator = '', path = null) {
    return join(toList(value).map(pathReader(path, this)).map(show), show(separator));
  }),
  sum: define('attribute? start?', function (value, path = null, start = 0) {
    if (typeof start === 'string') throw wrongType('a number or a list', start, 'the start');
    return toList(value).map(pathReader(path, this)).reduce(add, start);
  }),
  sort: define(
    'reverse? case_sensitive? attribute?',
    function (value, reverse = false, caseSensitive = false, paths = null) {
      const readers = (typeof paths === 'string' ? paths.split(',') : [paths]).map((path) =>
        folding(pathReader(path, this), caseSensitive),
      );
      return sorted(toList(value), (item) => readers.map((read) => read(item)), truthy(reverse));
    },
  ),
  dictsort: define(
    'case_sensitive? by? reverse?',
    (value, caseSensitive = false, by = 'key', reverse = false) => {
      if (by !== 'key' && by !== 'value') throw new BrineError("'by' must be 'key' or 'value'");
      const key = folding((pair) => unpack(pair, 2)[by === 'key' ? 0 : 1] ?? null, caseSensitive);
      return sorted(Array.from(asDict(value), tuple), key, truthy(reverse));
    },
  ),
  groupby: define(
    'attribute default? case_sensitive?',
    function (value, path, fallback = null, caseSensitive = false) {
      const read = pathReader(path, this, fallback);
      return groups(value, read, folding(read, caseSensitive));
    },
  ),
  batch: define(
    'linecount fill_with?',
    (value, count, filler = null) => new Generator(batches(value, count, filler)),
  ),
  slice: define(
    'slices fill_with?',
    (value, count, filler = null) => new Generator(columns(value, asInteger(count), filler)),
  ),
};
