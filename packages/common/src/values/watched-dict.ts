import { Dict, type Value } from './value.ts';

/** A copy of a mapping that remembers which keys were read. Whatever goes through it reads them all. */
export class WatchedDict extends Dict {
  readonly #read = new Set<Value>();
  #readAll = false;

  /** `onRead` is told of each key before it is first read, or with no key of all. */
  constructor(
    original: Dict,
    private readonly onRead: (key?: Value) => void,
  ) {
    super(original);
  }

  wasRead(key: Value): boolean {
    return this.#readAll || this.#read.has(key);
  }

  protected reading(key: Value): void {
    if (this.wasRead(key)) return;
    this.#read.add(key);
    this.onRead(key);
  }

  protected readingAll(): void {
    if (!this.#readAll) this.onRead();
    this.#readAll = true;
  }

  override get(key: Value): Value | undefined {
    this.reading(key);
    return super.get(key);
  }

  override forEach(visit: (value: Value, key: Value, all: Map<Value, Value>) => void): void {
    this.readingAll();
    super.forEach(visit);
  }

  override keys(): MapIterator<Value> {
    this.readingAll();
    return super.keys();
  }

  override values(): MapIterator<Value> {
    this.readingAll();
    return super.values();
  }

  override entries(): MapIterator<[Value, Value]> {
    this.readingAll();
    return super.entries();
  }

  override [Symbol.iterator](): MapIterator<[Value, Value]> {
    return this.entries();
  }
}
