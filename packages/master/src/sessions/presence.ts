import type { Session } from './session.ts';

/** How long a daemon that has enrolled is expected to take to be ready. */
const ARRIVAL_MS = 5000;

/** The daemon session of each minion, and the minions that are about to have one. */
export class Presence {
  readonly #daemons = new Map<string, Session>();
  readonly #expectedUntil = new Map<string, number>();

  daemon(id: string): Session | undefined {
    return this.#daemons.get(id);
  }

  /** The session that takes this minion's jobs. */
  ready(id: string): Session | undefined {
    const session = this.#daemons.get(id);
    return session?.ready ? session : undefined;
  }

  everyReady(): Session[] {
    return [...this.#daemons.values()].filter((session) => session.ready);
  }

  expect(id: string, withinMs = ARRIVAL_MS): void {
    this.#expectedUntil.set(id, performance.now() + withinMs);
  }

  /** Whether a job for a minion that is not ready is worth holding for a moment. */
  isArriving(id: string): boolean {
    if (this.#daemons.has(id)) return !this.ready(id);
    return performance.now() < (this.#expectedUntil.get(id) ?? 0);
  }

  add(session: Session): void {
    this.#daemons.set(session.id, session);
    this.#expectedUntil.delete(session.id);
  }

  remove(session: Session): void {
    if (this.#daemons.get(session.id) === session) this.#daemons.delete(session.id);
  }
}
