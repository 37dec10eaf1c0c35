import { setImmediate as nextTurn } from 'node:timers/promises';
import { remembered } from '@brine/common/values/remember.ts';

/** Those who ask together share one walk. It begins after the last has asked, so none is stale. */
export class SharedWalks<T> {
  readonly #next = new Map<string, Promise<T>>();
  /** Each ends, without failing, when the walk under way does. */
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(private readonly walk: (saltenv: string, under: string) => Promise<T>) {}

  join(saltenv: string, under: string): Promise<T> {
    const key = JSON.stringify([saltenv, under]);
    return remembered(this.#next, key, async () => {
      await this.#running.get(key);
      await nextTurn();
      this.#next.delete(key);
      const walk = this.walk(saltenv, under);
      const ended = (): boolean => this.#running.delete(key);
      this.#running.set(key, walk.then(ended, ended));
      return walk;
    });
  }
}
