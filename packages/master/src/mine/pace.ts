import { setTimeout as wait } from 'node:timers/promises';

/** The part of the master's time that one minion may take, and how far ahead of it it may run. */
const SHARE = 0.25;
const BURST_MS = 4000;

interface Account {
  last: Promise<unknown>;
  /** When the time that it has taken will have been earned. */
  earnedAt: number;
}

/** Has each minion's requests run one at a time, and wait once they have cost more than its share. */
export class Pace {
  readonly #accounts = new Map<string, Account>();

  run<T>(id: string, work: (charge: (ms: number) => void) => Promise<T>): Promise<T> {
    const account = this.#accounts.get(id) ?? { last: Promise.resolve(), earnedAt: 0 };
    this.#accounts.set(id, account);
    const result = account.last.then(async () => {
      const restMs = account.earnedAt - BURST_MS - performance.now();
      if (restMs > 0) await wait(restMs, undefined, { ref: false });
      return work((ms) => {
        account.earnedAt = Math.max(account.earnedAt, performance.now()) + ms / SHARE;
      });
    });
    const closeLater = (): void => {
      const close = (): boolean => account.last === last && this.#accounts.delete(id);
      setTimeout(close, Math.max(0, Math.ceil(account.earnedAt - performance.now()))).unref();
    };
    const last: Promise<void> = result.then(closeLater, closeLater);
    account.last = last;
    return result;
  }
}
