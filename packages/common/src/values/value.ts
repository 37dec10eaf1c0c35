import { BrineError } from '../errors/error.ts';
import { remembered } from './remember.ts';

/**
 * The one model of users' data, with Python's distinctions. A `number` is always a safe integer and
 * a `bigint` always lies outside that range (see `integer`); every float is a `Float`.
 */
export type Value = Scalar | Value[] | Dict | Opaque;
export type Scalar = null | boolean | number | bigint | Float | string | Uint8Array;

export class Float {
  constructor(readonly value: number) {}
}

/** An immutable sequence. `Array.isArray` holds for it; `map` and `slice` give plain lists. */
export class Tuple extends Array<Value> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

export function tuple(items: Iterable<Value>): Tuple {
  const result = new Tuple();
  for (const item of items) result.push(item);
  return result;
}

/** A value that lives only while a template runs, such as a macro or an undefined name. */
export abstract class Opaque {
  abstract readonly typeName: string;

  repr(): string {
    return `<${this.typeName}>`;
  }

  text(): string {
    return this.repr();
  }

  truthy(): boolean {
    return true;
  }

  equals(other: Value): boolean {
    return this === other;
  }

  /** What stands for it when it is serialized or sent. */
  toData(): Value {
    throw new BrineError(`a value of type '${this.typeName}' is not data`);
  }
}

/** Text that is the same for two keys exactly when Python holds them equal: 1, 1.0 and True. */
export function hashKey(key: Value): string {
  if (typeof key === 'string') return `s${key}`;
  if (key === null) return 'None';
  if (typeof key !== 'object') return `n${BigInt(key)}`;
  if (key instanceof Float)
    return `n${Number.isInteger(key.value) ? BigInt(key.value) : key.value}`;
  if (key instanceof Uint8Array) return `b${Buffer.from(key).toString('latin1')}`;
  if (key instanceof Tuple) return JSON.stringify(key.map(hashKey));
  if (key instanceof Opaque) return hashKey(key.toData());
  throw new BrineError(`unhashable type: '${typeName(key)}'`);
}

/**
 * For a mapping's keys other than text: the key as first stored, by its hash. Few mappings have any,
 * and a private field would make every one of them slower to create.
 */
const storedKeys = new WeakMap<Dict, Map<string, Value>>();

function asStored(mapping: Dict, key: Value): Value {
  const hash = hashKey(key);
  return storedKeys.get(mapping)?.get(hash) ?? key;
}

/** An ordered mapping whose keys compare as Python's do. */
export class Dict extends Map<Value, Value> {
  constructor(entries?: Iterable<readonly [Value, Value]>) {
    super();
    if (entries instanceof Dict) entries.forEach((value, key) => this.set(key, value));
    else if (entries) for (const entry of entries) this.set(entry[0], entry[1]);
  }

  override get(key: Value): Value | undefined {
    return super.get(typeof key === 'string' ? key : asStored(this, key));
  }

  override has(key: Value): boolean {
    return super.has(typeof key === 'string' ? key : asStored(this, key));
  }

  override set(key: Value, value: Value): this {
    if (typeof key === 'string') return super.set(key, value);
    const stored = asStored(this, key);
    remembered(storedKeys, this, () => new Map()).set(hashKey(key), stored);
    return super.set(stored, value);
  }

  override delete(key: Value): boolean {
    if (typeof key === 'string') return super.delete(key);
    const stored = asStored(this, key);
    storedKeys.get(this)?.delete(hashKey(key));
    return super.delete(stored);
  }

  override clear(): void {
    storedKeys.delete(this);
    super.clear();
  }
}

/** A mapping with fixed text keys. Keys whose value is undefined are left out. */
export function dict(fields: Readonly<Record<string, Value | undefined>> = {}): Dict {
  const result = new Dict();
  for (const key of Object.keys(fields)) {
    const value = fields[key];
    if (value !== undefined) result.set(key, value);
  }
  return result;
}

/** An integer in its one right form: a `number` if that is exact, else a `bigint`. */
export function integer(value: bigint): number | bigint {
  const small = Number(value);
  return Number.isSafeInteger(small) ? small : value;
}

export function isInteger(value: Value | undefined): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

/** The magnitude of an integer, a float or a boolean; undefined for anything else. */
export function magnitude(value: Value): number | bigint | undefined {
  if (isInteger(value)) return value;
  if (typeof value === 'boolean') return Number(value);
  return value instanceof Float ? value.value : undefined;
}

export function isValue(value: unknown): value is Value {
  if (typeof value !== 'object') {
    return ['string', 'boolean', 'bigint'].includes(typeof value) || Number.isSafeInteger(value);
  }
  return (
    value === null ||
    value instanceof Dict ||
    Array.isArray(value) ||
    value instanceof Float ||
    value instanceof Uint8Array ||
    value instanceof Opaque
  );
}

/** Python's name for the value's type. */
export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (typeof value === 'string') return 'str';
  if (typeof value === 'boolean') return 'bool';
  if (isInteger(value)) return 'int';
  if (value instanceof Float) return 'float';
  if (value instanceof Uint8Array) return 'bytes';
  if (value instanceof Dict) return 'dict';
  if (value instanceof Opaque) return value.typeName;
  return value instanceof Tuple ? 'tuple' : 'list';
}

export function truthy(value: Value): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value);
  if (value instanceof Dict) return value.size > 0;
  if (value instanceof Float) return value.value !== 0;
  if (value instanceof Opaque) return value.truthy();
  return value.length > 0;
}

export const isList = (value: Value | undefined): value is Value[] & { readonly list?: never } =>
  Array.isArray(value) && !(value instanceof Tuple);
