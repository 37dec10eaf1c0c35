/** So many shared commits in close succession are a stream. A lone writer, or a few, never wait. */
const STREAM = 4;
const REST_PER_COMMIT = 4;
const MAX_REST_MS = 60;

/**
 * A commit holds up this thread, or the other masters, and a turn of the event loop takes only one
 * new connection. So under a stream of writes, most of the time is left between commits.
 */
export class Pace {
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
