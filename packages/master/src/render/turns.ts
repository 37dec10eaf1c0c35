export interface TurnLimits {
  /** How many tasks run at once, not counting slow ones. */
  readonly ordinary: number;
  /** How many run at once in all. */
  readonly total: number;
  readonly slowAfterMs: number;
  /** While no more than `tasks` wait, each waits up to `ms` to run alone. */
  readonly patience?: { readonly tasks: number; readonly ms: number };
}

/** Lets a waiting task start. */
type Turn = () => void;

/** Starts tasks in order. One that proves slow goes on, but gives up its place to the next. */
export class Turns {
  readonly #waiting = new Set<Turn>();
  readonly #ordinary = new Set<Turn>();
  /** Those that would still rather wait than run beside another. */
  readonly #patient = new Map<Turn, NodeJS.Timeout>();
  #running = 0;

  constructor(private readonly limits: TurnLimits) {}

  async take<T>(task: () => Promise<T>): Promise<T> {
    const turn = await new Promise<Turn>((resolve) => {
      const start = (): void => resolve(start);
      const hurry = (): void => {
        this.#patient.delete(start);
        this.#advance();
      };
      const { patience } = this.limits;
      if (patience) this.#patient.set(start, setTimeout(hurry, patience.ms));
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
      const areFew = this.#waiting.size <= (this.limits.patience?.tasks ?? 0);
      if (this.#ordinary.size > 0 && areFew && this.#patient.has(start)) return;
      clearTimeout(this.#patient.get(start));
      this.#patient.delete(start);
      this.#waiting.delete(start);
      this.#ordinary.add(start);
      this.#running += 1;
      start();
    }
  }
}
