import { Dict, type Value } from '../../values/value.ts';

/** Grains that remember which of them were read. Whatever goes through them reads them all. */
export class WatchedGrains extends Dict {
  readonly #read = new Set<Value>();
  #readAll = false;

  /** `onRead` is told of each grain that is first read, or with no name of all. */
  constructor(
    grains: Dict,
    private readonly onRead?: (name?: Value) => void,
  ) {
    super(grains);
  }

  wasRead(name: Value): boolean {
    return this.#readAll || this.#read.has(name);
  }

  #reading(name: Value): void {
    if (this.wasRead(name)) return;
    this.#read.add(name);
    this.onRead?.(name);
  }

  #readingAll(): void {
    if (!this.#readAll) this.onRead?.();
    this.#readAll = true;
  }

  override get(name: Value): Value | undefined {
    this.#reading(name);
    return super.get(name);
  }

  override has(name: Value): boolean {
    this.#reading(name);
    return super.has(name);
  }

  override get size(): number {
    this.#readingAll();
    return super.size;
  }

  override forEach(visit: (value: Value, key: Value, all: Map<Value, Value>) => void): void {
    this.#readingAll();
    super.forEach(visit);
  }

  override keys(): MapIterator<Value> {
    this.#readingAll();
    return super.keys();
  }

  override values(): MapIterator<Value> {
    this.#readingAll();
    return super.values();
  }

  override entries(): MapIterator<[Value, Value]> {
    this.#readingAll();
    return super.entries();
  }

  override [Symbol.iterator](): MapIterator<[Value, Value]> {
    return this.entries();
  }
}
