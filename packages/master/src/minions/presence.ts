import { EventEmitter } from 'node:events';
import type { MinionLink } from './link.ts';

/** How long a daemon that has enrolled is expected to take to be ready. */
const ARRIVAL_MS = 5000;

/** The link of each minion, and the minions that are about to have one. */
export class Presence extends EventEmitter<{ gone: [MinionLink] }> {
  readonly #links = new Map<string, MinionLink>();
  readonly #since = new Map<string, number>();
  readonly #expectedUntil = new Map<string, number>();

  link(id: string): MinionLink | undefined {
    return this.#links.get(id);
  }

  /** The link that takes this minion's jobs. */
  ready(id: string): MinionLink | undefined {
    const link = this.#links.get(id);
    return link?.ready ? link : undefined;
  }

  everyReady(): MinionLink[] {
    return [...this.#links.values()].filter((link) => link.ready);
  }

  /** When its daemon logged in, in milliseconds since the epoch. */
  since(id: string): number {
    return this.#since.get(id) ?? 0;
  }

  expect(id: string, withinMs = ARRIVAL_MS): void {
    this.#expectedUntil.set(id, performance.now() + withinMs);
  }

  /** Whether the minion is expected to be ready soon, so that a job should wait for it. */
  isArriving(id: string): boolean {
    if (this.#links.has(id)) return !this.ready(id);
    return performance.now() < (this.#expectedUntil.get(id) ?? 0);
  }

  add(link: MinionLink): void {
    this.#links.set(link.id, link);
    this.#since.set(link.id, Date.now());
    this.#expectedUntil.delete(link.id);
  }

  remove(link: MinionLink): void {
    if (this.#links.get(link.id) !== link) return;
    this.#links.delete(link.id);
    this.#since.delete(link.id);
    this.emit('gone', link);
  }
}
