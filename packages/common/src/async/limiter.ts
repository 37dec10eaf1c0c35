export interface LimiterOptions {
  /** A task that has run for `afterMs` goes on, but lets another start: up to `spare` beyond the width. */
  readonly slow?: { readonly afterMs: number; readonly spare: number };
  /** While at most `tasks` wait, each waits up to `ms` for the chance to run alone. */
  readonly holdBack?: { readonly tasks: number; readonly ms: number };
  /** Whether two keys of `runInOrder` count as one. A key must overlap itself. */
  readonly overlap?: (a: string, b: string) => boolean;
}

interface Waiter {
  start(): void;
  /** Runs while it is held back. */
  timer?: NodeJS.Timeout;
}

/** Lets `width` tasks run at once. The others wait, in the order that they came. */
export class Limiter {
  readonly #waiting = new Set<Waiter>();
  /** For each key in use, settles when its latest task has ended. */
  readonly #latest = new Map<string, Promise<unknown>>();
  #running = 0;
  #slow = 0;

  constructor(
    private readonly width = Infinity,
    private readonly options: LimiterOptions = {},
  ) {}

  get isFull(): boolean {
    return this.#running >= this.width + Math.min(this.#slow, this.options.slow?.spare ?? 0);
  }

  run<T>(task: () => Promise<T>): Promise<T> {
    return new Promise((resolve) => this.#enqueue({ start: () => resolve(this.runNow(task)) }));
  }

  /** Like `run`, but tasks that share a key run one at a time, and only one of them waits in line. */
  runInOrder<T>(keys: string | readonly string[], task: () => Promise<T>): Promise<T> {
    const [own, latest, { overlap }] = [[keys].flat(), this.#latest, this.options];
    const shared = overlap ? [...latest.keys()].filter((a) => own.some((b) => overlap(a, b))) : own;
    const earlier = shared.flatMap((key) => latest.get(key) ?? []);
    const result = Promise.all(earlier).then(() => this.run(task));
    const forget = (): void =>
      own.forEach((key) => latest.get(key) === ended && latest.delete(key));
    const ended: Promise<unknown> = result.then(forget, forget);
    for (const key of own) latest.set(key, ended);
    return result;
  }

  /** Waits in line. With a width of 1, every earlier task has then ended. */
  turn(): Promise<void> {
    return this.run(async () => {});
  }

  /** Like `run`, but gives undefined, without running `task`, if `signal` aborts before its turn. */
  async runUnlessAborted<T>(signal: AbortSignal, task: () => Promise<T>): Promise<T | undefined> {
    if (signal.aborted) return undefined;
    return new Promise((resolve) => {
      const waiter = { start: (): void => resolve(this.runNow(task)) };
      signal.addEventListener('abort', () => this.#waiting.delete(waiter) && resolve(undefined));
      this.#enqueue(waiter);
    });
  }

  /** Runs `task` at once, even past the limit, and counts it towards the limit. */
  async runNow<T>(task: () => Promise<T>): Promise<T> {
    const { slow } = this.options;
    let isSlow = false;
    const becomeSlow = (): void => {
      isSlow = true;
      this.#slow += 1;
      this.#advance();
    };
    const timer = slow && setTimeout(becomeSlow, slow.afterMs);
    this.#running += 1;
    try {
      // A task that throws at once must not start the next from this stack, which would overflow.
      return await new Promise<T>((resolve) => resolve(task()));
    } finally {
      clearTimeout(timer);
      this.#running -= 1;
      if (isSlow) this.#slow -= 1;
      this.#advance();
    }
  }

  #enqueue(waiter: Waiter): void {
    const { holdBack } = this.options;
    const release = (): void => {
      waiter.timer = undefined;
      this.#advance();
    };
    waiter.timer = holdBack && setTimeout(release, holdBack.ms);
    this.#waiting.add(waiter);
    this.#advance();
  }

  #advance(): void {
    for (const waiter of this.#waiting) {
      const areFew = this.#waiting.size <= (this.options.holdBack?.tasks ?? 0);
      if (this.isFull || (waiter.timer && areFew && this.#running > this.#slow)) return;
      clearTimeout(waiter.timer);
      this.#waiting.delete(waiter);
      waiter.start();
    }
  }
}
