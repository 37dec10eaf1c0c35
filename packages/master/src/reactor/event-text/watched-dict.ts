import { Dict, type Value } from '@brine/common/values/value.ts';

/** A copy of a mapping that reports each of its keys and values once, before it is first read. */
export class WatchedDict extends Dict {
  readonly #unread: Dict;

  constructor(
    original: Dict,
    private readonly onRead: (value: Value) => void,
  ) {
    super(original);
    this.#unread = new Dict(original);
  }

  #readAll(): void {
    for (const pair of this.#unread) for (const one of pair) this.onRead(one);
    this.#unread.clear();
  }

  override get(key: Value): Value | undefined {
    const value = this.#unread.get(key);
    if (value !== undefined) {
      this.onRead(value);
      this.#unread.set(key, null);
    }
    return super.get(key);
  }

  override keys(): MapIterator<Value> {
    this.#readAll();
    return super.keys();
  }

  override values(): MapIterator<Value> {
    this.#readAll();
    return super.values();
  }

  override entries(): MapIterator<[Value, Value]> {
    this.#readAll();
    return super.entries();
  }

  override [Symbol.iterator](): MapIterator<[Value, Value]> {
    return this.entries();
  }

  override forEach(visit: (value: Value, key: Value, map: Map<Value, Value>) => void): void {
    this.#readAll();
    super.forEach(visit);
  }
}
