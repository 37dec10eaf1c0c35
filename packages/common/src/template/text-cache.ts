const MAX_ENTRIES = 4000;

/** What was made from a text, keyed on the text itself. The least recently used goes first. */
export class TextCache<T> {
  readonly #entries = new Map<string, T>();
  #characters = 0;

  constructor(private readonly maxCharacters: number) {}

  get #isRoomy(): boolean {
    return this.#entries.size < MAX_ENTRIES / 2 && this.#characters < this.maxCharacters / 2;
  }

  get(key: string, make: () => T): T {
    const known = this.#entries.get(key);
    // Until there is something to evict, the order of use is not worth keeping.
    if (known !== undefined && this.#isRoomy) return known;
    const value = known ?? make();
    if (!this.#entries.delete(key)) this.#characters += key.length;
    this.#entries.set(key, value);
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= MAX_ENTRIES && this.#characters <= this.maxCharacters) break;
      this.#entries.delete(oldest);
      this.#characters -= oldest.length;
    }
    return value;
  }
}
