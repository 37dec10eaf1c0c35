export interface TurnLimits {
  /** How many tasks run at once, not counting slow ones. */
  readonly ordinary: number;
  /** How many run at once in all. */
  readonly total: number;
  readonly slowAfterMs: number;
}

/** Lets a waiting task start. */
type Turn = () => void;

/** Starts tasks in order. One that proves slow goes on, but gives up its place to the next. */
export class Turns {
  readonly #waiting = new Set<Turn>();
  readonly #ordinary = new Set<Turn>();
  #running = 0;

  constructor(private readonly limits: TurnLimits) {}

  async take<T>(task: () => Promise<T>): Promise<T> {
    const turn = await new Promise<Turn>((resolve) => {
      const start = (): void => resolve(start);
      this.#waiting.add(start);
      this.#advance();
    });
    const yieldPlace = (): void => {
      this.#ordinary.delete(turn);
      this.#advance();
    };
    const timer = setTimeout(yieldPlace, this.limits.slowAfterMs);
    try {
      return await task();
    } finally {
      clearTimeout(timer);
      this.#running -= 1;
      yieldPlace();
    }
  }

  #advance(): void {
    for (const start of this.#waiting) {
      if (this.#ordinary.size >= this.limits.ordinary || this.#running >= this.limits.total) return;
      this.#waiting.delete(start);
      this.#ordinary.add(start);
      this.#running += 1;
      start();
    }
  }
}
