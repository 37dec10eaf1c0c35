/** The part of the main thread's time that one minion may take, and how far ahead of it it may run. */
const SHARE = 0.25;
const BURST_MS = 2000;

/** The time that one minion has taken of the master. */
export class TimeShare {
  /** When it will have been earned. */
  #earnedAt = 0;

  /** Counts the time from `began` until now. */
  charge(began: number): void {
    this.#earnedAt = Math.max(this.#earnedAt, began) + (performance.now() - began) / SHARE;
  }

  /** How long the minion must now wait, if above 0. */
  get restMs(): number {
    return this.#earnedAt - BURST_MS - performance.now();
  }
}
