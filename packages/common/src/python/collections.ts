import { BrineError } from '../errors/error.ts';
import { equals } from '../values/compare.ts';
import { repr } from '../values/repr.ts';
import { Dict, dict, tuple, type Value } from '../values/value.ts';
import { checkLimit } from './limits.ts';
import { PythonObject } from './object.ts';

/** Something to loop over that is a list once it leaves the template. */
export abstract class Collection extends PythonObject {
  abstract override iterate(): Iterable<Value>;

  override toData(): Value[] {
    const items: Value[] = [];
    for (const item of this.iterate()) checkLimit('items', items.push(item));
    return items;
  }
}

/** Items that are worked out on demand and, as in Python, can be read only once. */
export class Generator extends Collection {
  readonly typeName = 'generator';
  readonly #items: Iterator<Value>;

  constructor(items: Iterable<Value>) {
    super();
    this.#items = items[Symbol.iterator]();
  }

  override iterate(): Iterable<Value> {
    // Without `return`, so that a reader that stops early leaves the rest for the next.
    return { [Symbol.iterator]: () => ({ next: () => this.#items.next() }) };
  }
}

export class Range extends Collection {
  readonly typeName = 'range';

  constructor(
    readonly start: number,
    readonly stop: number,
    readonly step: number,
  ) {
    super();
    if (step === 0) throw new BrineError('the step of a range must not be zero');
    if (![start, stop, step].every(Number.isSafeInteger)) checkLimit('range', Infinity);
    checkLimit('range', this.size());
  }

  override size(): number {
    return Math.max(0, Math.ceil((this.stop - this.start) / this.step));
  }

  override *iterate(): Iterable<number> {
    for (let i = 0, size = this.size(); i < size; i += 1) yield this.start + i * this.step;
  }

  override item(key: Value): Value | undefined {
    if (typeof key !== 'number' && typeof key !== 'boolean') return undefined;
    const index = Number(key) < 0 ? Number(key) + this.size() : Number(key);
    return index >= 0 && index < this.size() ? this.start + index * this.step : undefined;
  }

  override attribute(name: string): Value | undefined {
    return dict({ start: this.start, stop: this.stop, step: this.step }).get(name);
  }

  override equals(other: Value): boolean {
    return other instanceof Range && equals(this.toData(), other.toData());
  }

  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? '' : `, ${this.step}`})`;
  }
}

/** A collection that compares and subtracts as a set does. */
export abstract class SetLike extends Collection {
  abstract override size(): number;
  abstract override contains(value: Value): boolean;

  isWithin(other: SetLike): boolean {
    return this.toData().every((item) => other.contains(item));
  }

  override equals(other: Value): boolean {
    return other instanceof SetLike && this.size() === other.size() && this.isWithin(other);
  }
}

/** What `keys()`, `values()` and `items()` give. It follows changes to its mapping. */
export class DictView extends SetLike {
  readonly typeName: string;

  constructor(
    private readonly mapping: Dict,
    readonly part: 'keys' | 'values' | 'items',
  ) {
    super();
    this.typeName = `dict_${part}`;
  }

  override size(): number {
    return this.mapping.size;
  }

  override *iterate(): Iterable<Value> {
    const { mapping, part } = this;
    const size = mapping.size;
    for (const entry of mapping) {
      yield part === 'items' ? tuple(entry) : part === 'keys' ? entry[0] : entry[1];
      if (mapping.size !== size) {
        throw new BrineError("the mapping changed size during the loop; loop over '| list' of it");
      }
    }
  }

  override contains(value: Value): boolean {
    if (this.part === 'keys') return this.mapping.has(value);
    return this.toData().some((item) => equals(item, value));
  }

  override equals(other: Value): boolean {
    const isValues = (view: Value): boolean => view instanceof DictView && view.part === 'values';
    return isValues(this) || isValues(other) ? this === other : super.equals(other);
  }

  override repr(): string {
    return `${this.typeName}(${repr(this.toData())})`;
  }
}

/** Integers come in ascending order and anything else as first added; Python's order varies by run. */
export class ValueSet extends SetLike {
  readonly typeName = 'set';
  readonly members = new Dict();

  constructor(items: Iterable<Value>) {
    super();
    for (const item of items) this.members.set(item, null);
  }

  override size(): number {
    return this.members.size;
  }

  override iterate(): Iterable<Value> {
    const items = Array.from(this.members.keys());
    return items.every((item) => typeof item === 'number') ? items.sort((a, b) => a - b) : items;
  }

  override contains(value: Value): boolean {
    return this.members.has(value);
  }

  override repr(): string {
    return this.size() === 0 ? 'set()' : `{${repr(this.toData()).slice(1, -1)}}`;
  }
}
