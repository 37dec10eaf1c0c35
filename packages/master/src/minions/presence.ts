import { EventEmitter } from 'node:events';
import type { Session } from '../transports/brine/session.ts';

/** How long a daemon that has enrolled is expected to take to be ready. */
const ARRIVAL_MS = 5000;

/** The daemon session of each minion, and the minions that are about to have one. */
export class Presence extends EventEmitter<{ gone: [Session] }> {
  readonly #daemons = new Map<string, Session>();
  readonly #since = new Map<string, number>();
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

  /** When its daemon logged in, in milliseconds since the epoch. */
  since(id: string): number {
    return this.#since.get(id) ?? 0;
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
    this.#since.set(session.id, Date.now());
    this.#expectedUntil.delete(session.id);
  }

  remove(session: Session): void {
    if (this.#daemons.get(session.id) !== session) return;
    this.#daemons.delete(session.id);
    this.#since.delete(session.id);
    this.emit('gone', session);
  }
}
