/** Throttling starts after this many shared commits in a row. A few writers never wait. */
const STREAM = 4;
const REST_PER_COMMIT = 4;
const MAX_REST_MS = 60;

/**
 * Pauses between commits under a stream of writes. A commit blocks this thread or the other
 * masters, and Node accepts only one connection for each turn of its event loop.
 */
export class CommitThrottle {
  /** When the next commit may begin. */
  restUntil = 0;
  #crowded = 0;

  committed(writes: number, began: number, ended: number): void {
    const follows = began - this.restUntil < MAX_REST_MS;
    this.#crowded = follows
      ? Math.max(0, Math.min(this.#crowded + (writes > 1 ? 1 : -1), 2 * STREAM))
      : 0;
    const restMs = Math.min(REST_PER_COMMIT * (ended - began), MAX_REST_MS);
    this.restUntil = ended + (this.#crowded >= STREAM ? restMs : 0);
  }
}
