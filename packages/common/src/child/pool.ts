import type { Service } from '../protocol/service.ts';
import type { Child } from './child.ts';

export interface PoolSetup<C> {
  start(): C;
  /** How long an idle child stays warm, before it exits and gives its memory back. */
  readonly idleMs: number;
  readonly maxIdle?: number;
}

/** Children that exist only while there is work. Each piece of work has one to itself. */
export class ChildPool<C extends Pick<Child<Service>, 'ended' | 'isUsable' | 'stop'>> {
  readonly #all = new Set<C>();
  /** The one that was used last comes last, and is used next: its code is the warmest. */
  readonly #idle = new Map<C, NodeJS.Timeout>();

  constructor(private readonly setup: PoolSetup<C>) {}

  async use<T>(work: (child: C) => Promise<T>): Promise<T> {
    const child = [...this.#idle.keys()].findLast(({ isUsable }) => isUsable) ?? this.#start();
    this.#wake(child);
    try {
      return await work(child);
    } finally {
      const { idleMs, maxIdle = Infinity } = this.setup;
      const dismiss = (): void => {
        this.#wake(child);
        if (child.isUsable) void child.stop();
      };
      if (!child.isUsable || this.#idle.size >= maxIdle) dismiss();
      else this.#idle.set(child, setTimeout(dismiss, idleMs));
    }
  }

  async stop(reason: Error): Promise<void> {
    await Promise.all(Array.from(this.#all, (child) => child.stop(reason)));
  }

  #start(): C {
    const child = this.setup.start();
    this.#all.add(child);
    void child.ended.then(() => {
      this.#wake(child);
      this.#all.delete(child);
    });
    return child;
  }

  #wake(child: C): void {
    clearTimeout(this.#idle.get(child));
    this.#idle.delete(child);
  }
}
