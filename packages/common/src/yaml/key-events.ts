import { Dict, type Value } from '../values/value.ts';

export const NO_KEYS = -1;

/**
 * For each mapping, the index of the event of each of its keys. A mapping's keys are a chain through
 * shared arrays, since a table for each would double what the garbage collector has to move.
 */
export class KeyEvents {
  readonly #keys: Value[] = [];
  readonly #events: number[] = [];
  readonly #earlier: number[] = [];
  /** The end of its chain, or its table once it has been asked about. */
  readonly #mappings = new Map<Dict, number | Dict>();

  /** Adds a key to the chain that ends at `last`, and gives the new end. */
  add(last: number, key: Value, event: number): number {
    this.#keys.push(key);
    this.#events.push(event);
    return this.#earlier.push(last) - 1;
  }

  assign(mapping: Dict, last: number): void {
    this.#mappings.set(mapping, last);
  }

  find(mapping: Dict, key: Value): number | undefined {
    let table = this.#mappings.get(mapping);
    // Each argument of a state is a mapping of one key, which is not worth a table.
    if (typeof table === 'number' && this.#earlier[table] === NO_KEYS && this.#keys[table] === key)
      return this.#events[table];
    if (typeof table === 'number') this.#mappings.set(mapping, (table = this.#tableOf(table)));
    const event = table?.get(key);
    return typeof event === 'number' ? event : undefined;
  }

  #tableOf(last: number): Dict {
    const table = new Dict();
    for (let i = last; i !== NO_KEYS; i = this.#earlier[i] ?? NO_KEYS) {
      const key = this.#keys[i] ?? null;
      if (!table.has(key)) table.set(key, this.#events[i] ?? null);
    }
    return table;
  }
}
