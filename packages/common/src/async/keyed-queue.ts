/** Runs the work that is given under one key in order, one piece at a time. */
export class KeyedQueue {
  readonly #last = new Map<string, Promise<unknown>>();

  run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const leave = (): boolean => this.#last.get(key) === last && this.#last.delete(key);
    const last: Promise<unknown> = result.then(leave, leave);
    this.#last.set(key, last);
    return result;
  }
}
