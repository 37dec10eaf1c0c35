export interface TurnLimits {
  /** How many tasks run at once, not counting slow ones. */
  readonly ordinary: number;
  /** How many run at once in all. */
  readonly total: number;
  readonly perOwner: number;
  readonly slowAfterMs: number;
}

interface Waiting {
  readonly owner: string;
  start(): void;
}

/** Starts tasks in order. One that proves slow goes on, but gives up its place to the next. */
export class Turns {
  readonly #waiting = new Set<Waiting>();
  readonly #running = new Set<Waiting>();
  readonly #ordinary = new Set<Waiting>();

  constructor(private readonly limits: TurnLimits) {}

  async take<T>(owner: string, task: () => Promise<T>): Promise<T> {
    const turn = await new Promise<Waiting>((resolve) => {
      const waiting: Waiting = { owner, start: () => resolve(waiting) };
      this.#waiting.add(waiting);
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
      this.#running.delete(turn);
      yieldPlace();
    }
  }

  #advance(): void {
    const { ordinary, total, perOwner } = this.limits;
    for (const turn of this.#waiting) {
      if (this.#ordinary.size >= ordinary || this.#running.size >= total) return;
      const owned = [...this.#running].filter(({ owner }) => owner === turn.owner);
      if (owned.length >= perOwner) continue;
      this.#waiting.delete(turn);
      this.#running.add(turn);
      this.#ordinary.add(turn);
      turn.start();
    }
  }
}
