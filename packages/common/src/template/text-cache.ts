const MAX_ENTRIES = 4000;

/** What was made from a text, keyed on the text itself. The least recently used goes first. */
export class TextCache<T> {
  readonly #entries = new Map<string, T>();
  #characters = 0;

  constructor(private readonly maxCharacters: number) {}

  get(key: string, make: () => T): T {
    const value = this.#entries.get(key) ?? make();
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
