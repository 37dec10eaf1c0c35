import { setTimeout as wait } from 'node:timers/promises';
import { messageOf } from '../errors/error.ts';
import type { Log } from '../log/log.ts';

const [FIRST_RETRY_MS, MAX_RETRY_MS] = [1000, 30_000];
/** How often a lasting fault is logged again, and items that were set aside are tried again. */
const REVISIT_MS = 600_000;
const STOP_MS = 2000;

export interface Entry {
  /** Ids sort in the order in which their entries were added. */
  readonly id: string;
  /** An encoded `item`. */
  readonly item: Uint8Array;
}

/** What waits on disk for one destination. */
export interface Backlog {
  /** The next batch, from the entries after the id `after`. Empty if nothing is due. */
  oldest(after: string): Promise<Entry[]>;
  newest(): Promise<Entry | undefined>;
  remove(entries: readonly Entry[]): Promise<void>;
  /** Runs `work` while no other process forwards these entries. */
  exclusively(work: () => Promise<void>): Promise<void>;
}

export interface ForwarderSetup {
  /** What the log calls the destination. */
  readonly label: string;
  readonly backlog: Backlog;
  readonly log: Log;
  send(this: void, items: Uint8Array[]): Promise<void>;
}

/** Moves a backlog to its sink, in order. An entry is removed only after the sink has taken it. */
export class Forwarder {
  /** The entries up to this id have been set aside. */
  #after = '';
  #revisit: NodeJS.Timeout | undefined;
  #misses = 0;
  #due = false;
  #running: Promise<void> | undefined;
  #reported = { fault: '', at: 0 };
  readonly #stopping = new AbortController();

  constructor(private readonly setup: ForwarderSetup) {}

  /** Forwards in the background, and tries again until the sink has taken everything. */
  wake(): void {
    this.#due = true;
    if (!this.#stopping.signal.aborted) this.#running ??= this.#forwardWhileDue();
  }

  /** Like `wake`, but starts from the oldest entry, whatever was set aside. */
  retryAll(): void {
    clearTimeout(this.#revisit);
    this.#after = '';
    this.wake();
  }

  /** Gives a delivery that is under way a moment to end, so that it is not made again. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    clearTimeout(this.#revisit);
    await Promise.race([this.#running, wait(STOP_MS, undefined, { ref: false })]);
  }

  /** One pass over the backlog. It rejects if the sink is down. */
  forward(): Promise<void> {
    const { backlog } = this.setup;
    return backlog.exclusively(async () => {
      while (!this.#stopping.signal.aborted) {
        const batch = await backlog.oldest(this.#after);
        if (batch.length === 0) return;
        if (batch.length > 1 && !(await this.#try(batch))) continue;
        for (let entry; (entry = batch.shift());) await this.#deliverAlone(entry, batch);
      }
    });
  }

  /** Gives the fault, if the sink did not take the entries. */
  async #try(entries: readonly Entry[]): Promise<Error | undefined> {
    const { send, backlog } = this.setup;
    this.#stopping.signal.throwIfAborted();
    try {
      await send(entries.map(({ item }) => item));
    } catch (error) {
      return error instanceof Error ? error : new Error(messageOf(error));
    }
    await backlog.remove(entries);
    this.#report('');
    return undefined;
  }

  /**
   * A sink that takes a later entry and still refuses this one is not down. The entry is then set
   * aside, or one event that a table cannot hold would keep back all that follow.
   */
  async #deliverAlone(entry: Entry, rest: Entry[]): Promise<void> {
    const { label, log } = this.setup;
    const fault = await this.#try([entry]);
    if (!fault) return;
    if (!(await this.#takesAnother(entry, rest))) throw fault;
    const again = await this.#try([entry]);
    if (!again) return;
    if (this.#after === '') this.#revisit = setTimeout(() => this.retryAll(), REVISIT_MS).unref();
    this.#after = entry.id;
    log.error(`${label} refuses one item, which is set aside to try later: ${again.message}`);
  }

  /** Tries the newest entry or one of `rest`. They take turns, as any of them may be refused too. */
  async #takesAnother(refused: Entry, rest: Entry[]): Promise<boolean> {
    const others = [await this.setup.backlog.newest(), ...rest];
    const other = others[this.#misses % others.length];
    if (!other || other.id <= refused.id || (await this.#try([other]))) {
      this.#misses += 1;
      return false;
    }
    const at = rest.findIndex(({ id }) => id === other.id);
    if (at !== -1) rest.splice(at, 1);
    return true;
  }

  #report(fault: string): void {
    const { label, log } = this.setup;
    const { fault: last, at } = this.#reported;
    if (fault === last && (fault === '' || performance.now() - at < REVISIT_MS)) return;
    this.#reported = { fault, at: performance.now() };
    if (fault) log.error(`${label} fails, and its data waits on disk: ${fault}`);
    else log.info(`${label} works again`);
  }

  async #forwardWhileDue(): Promise<void> {
    const { signal } = this.#stopping;
    for (let pause = FIRST_RETRY_MS; this.#due && !signal.aborted;) {
      this.#due = false;
      try {
        await this.forward();
        pause = FIRST_RETRY_MS;
      } catch (error) {
        if (signal.aborted) break;
        this.#report(messageOf(error));
        this.#due = true;
        await wait(pause, undefined, { signal }).catch(() => {});
        pause = Math.min(pause * 2, MAX_RETRY_MS);
      }
    }
    this.#running = undefined;
  }
}
