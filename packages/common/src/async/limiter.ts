/** Lets so many tasks run at once. The others wait, in the order that they came. */
export class Limiter {
  readonly #waiting = new Set<() => void>();
  #running = 0;

  constructor(private readonly width: number) {}

  get isFull(): boolean {
    return this.#running >= this.width;
  }

  /** Gives undefined, without running `task`, if `signal` aborts before its turn. */
  async run<T>(signal: AbortSignal, task: () => Promise<T>): Promise<T | undefined> {
    if (signal.aborted) return undefined;
    if (!this.isFull) return this.count(task);
    return new Promise((resolve) => {
      const start = (): void => resolve(this.count(task));
      this.#waiting.add(start);
      signal.addEventListener('abort', () => this.#waiting.delete(start) && resolve(undefined));
    });
  }

  /** `run`, for a task that nobody cancels. */
  inTurn<T>(task: () => Promise<T>): Promise<T> {
    if (!this.isFull) return this.count(task);
    return new Promise((resolve) => this.#waiting.add(() => resolve(this.count(task))));
  }

  /** Runs `task` at once, even past the limit, and has it take a place. */
  async count<T>(task: () => Promise<T>): Promise<T> {
    this.#running += 1;
    try {
      return await task();
    } finally {
      this.#running -= 1;
      const [next] = this.#waiting;
      if (next && !this.isFull) {
        this.#waiting.delete(next);
        next();
      }
    }
  }
}
