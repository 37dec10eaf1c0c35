/** The part of the main thread's time that one user of it may take, and how far ahead of it it may run. */
const SHARE = 0.25;
const BURST_MS = 2000;

/** The time that one minion, or one kind of work for all of them, has taken of the master. */
export class TimeShare {
  /** When it will have been earned. */
  #earnedAt = 0;

  /** Counts the time from `began` until now. */
  charge(began: number): void {
    this.#earnedAt = Math.max(this.#earnedAt, began) + (performance.now() - began) / SHARE;
  }

  /** How long it must now wait, if above 0. */
  get restMs(): number {
    return this.#earnedAt - BURST_MS - performance.now();
  }
}
