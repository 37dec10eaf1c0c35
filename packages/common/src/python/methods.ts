import { BrineError } from '../errors/error.ts';
import { Dict, Float, integer, magnitude, Tuple, tuple, type Value } from '../values/value.ts';
import { bitLength } from './arithmetic.ts';
import { ValueSet } from './collections.ts';
import { exactRatio } from './decimal.ts';
import { DICT_METHODS } from './dict-methods.ts';
import { decode } from './encodings.ts';
import { asInteger, asText } from './expect.ts';
import { LIST_METHODS, SET_METHODS, TUPLE_METHODS } from './list-methods.ts';
import { type Builtin, type Builtins, define } from './signature.ts';
import { TEXT_METHODS } from './text-methods.ts';
import { repeat } from './text.ts';

type Whole = number | bigint | boolean;

const NOT_FOR_BYTES = ['format', 'format_map', 'encode', 'casefold', 'maketrans', 'translate'];

/** Swaps bytes for text of one character a byte, or back, at any depth of lists. */
function recode(value: Value, toBytes: boolean): Value {
  if (Array.isArray(value)) {
    const items = value.map((item) => recode(item, toBytes));
    return value instanceof Tuple ? tuple(items) : items;
  }
  if (value instanceof Uint8Array) return decode(value, 'latin-1');
  if (typeof value !== 'string') return value;
  if (!toBytes) throw new BrineError('expected bytes, got str');
  return Buffer.from(value, 'latin1');
}

function onBytes(method: Builtin<string>): Builtin<Uint8Array> {
  return (self, args, kwargs, frame) => {
    const texts = args.map((arg) => recode(arg, false));
    return recode(method(decode(self, 'latin-1'), texts, kwargs, frame), true);
  };
}

const BYTES_METHODS: Builtins<Uint8Array> = {
  ...Object.fromEntries(
    Object.entries(TEXT_METHODS)
      .filter(([name]) => !NOT_FOR_BYTES.includes(name))
      .map(([name, method]) => [name, onBytes(method)]),
  ),
  decode: define('encoding? errors?', (self, encoding = 'utf-8', errors = 'strict') =>
    decode(self, asText(encoding), asText(errors)),
  ),
  hex: define('sep?', (self, separator = '') =>
    Array.from(self, (byte) => byte.toString(16).padStart(2, '0')).join(asText(separator)),
  ),
};

const INTEGER_METHODS: Builtins<Whole> = {
  bit_length: define('', (self) => bitLength(BigInt(self))),
  bit_count: define('', (self) => BigInt(self).toString(2).replace(/[^1]/g, '').length),
  conjugate: define('', (self) => integer(BigInt(self))),
  as_integer_ratio: define('', (self) => tuple([integer(BigInt(self)), 1])),
  to_bytes: define('length? byteorder?', (self, length = 1, order = 'big') => {
    const [whole, size] = [BigInt(self), asInteger(length)];
    if (whole < 0n || bitLength(whole) > size * 8) throw new BrineError('the integer does not fit');
    const digits = whole === 0n ? '' : whole.toString(16);
    const bytes = Buffer.from(repeat('0', size * 2 - digits.length) + digits, 'hex');
    return order === 'little' ? bytes.reverse() : bytes;
  }),
};

const FLOAT_METHODS: Builtins<Float> = {
  is_integer: define('', (self) => Number.isInteger(self.value)),
  conjugate: define('', (self) => self),
  as_integer_ratio: define('', (self) => tuple(exactRatio(self.value).map(integer))),
};

/** `methodsOf` hands a table only to values of its own type. */
function table<Self>(methods: Builtins<Self>): ReadonlyMap<string, Builtin> {
  return new Map(Object.entries(methods as Builtins));
}

const TABLES = {
  text: table(TEXT_METHODS),
  dict: table(DICT_METHODS),
  list: table(LIST_METHODS),
  tuple: table(TUPLE_METHODS),
  set: table(SET_METHODS),
  bytes: table(BYTES_METHODS),
  integer: table(INTEGER_METHODS),
  float: table(FLOAT_METHODS),
};

export function methodsOf(value: Value): ReadonlyMap<string, Builtin> | undefined {
  if (typeof value === 'string') return TABLES.text;
  if (value instanceof Dict) return TABLES.dict;
  if (Array.isArray(value)) return value instanceof Tuple ? TABLES.tuple : TABLES.list;
  if (typeof value !== 'object') return TABLES.integer;
  if (value instanceof Float) return TABLES.float;
  if (value instanceof Uint8Array) return TABLES.bytes;
  return value instanceof ValueSet ? TABLES.set : undefined;
}

export function numberAttribute(value: Value, name: string): Value | undefined {
  const size = magnitude(value);
  if (size === undefined) return undefined;
  if (value instanceof Float)
    return name === 'real' ? value : name === 'imag' ? new Float(0) : undefined;
  if (name === 'real' || name === 'numerator') return size;
  return name === 'imag' ? 0 : name === 'denominator' ? 1 : undefined;
}
