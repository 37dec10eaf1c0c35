import { setTimeout as wait } from 'node:timers/promises';
import { messageOf } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import { failure } from '../job.ts';
import { Disconnected } from '../link/connection.ts';
import type { MasterLink } from '../link/master-link.ts';
import type { Journal } from './journal.ts';
import { asReturn } from './returns.ts';

const RETRY_MS = 1000;
const RETURNS_AT_ONCE = 16;
const DAMAGED = "The job ended, but its return was lost: it is damaged in the minion's journal";

/** Sends returns until the master has stored them. */
export class Outbox {
  /** By jid. Those that have had to wait are left on the disk, if it took them. */
  readonly #waiting = new Map<string, Return | undefined>();
  #flushing = false;

  constructor(
    private readonly link: MasterLink,
    private readonly journal: Journal,
    private readonly log: Log,
  ) {}

  jids(): string[] {
    return [...this.#waiting.keys()];
  }

  has(jid: string): boolean {
    return this.#waiting.has(jid);
  }

  add(jid: string, returned: Return): void {
    const waits = this.#flushing || !this.link.current;
    this.#waiting.set(jid, waits && this.journal.hasReturn(jid) ? undefined : returned);
    if (!this.#flushing) void this.#flush();
  }

  async #deliver(jid: string, inMemory: Return | undefined): Promise<void> {
    const connection = await this.link.connected();
    const returned = inMemory ?? this.journal.keptReturn(jid) ?? asReturn(failure(DAMAGED));
    await connection.ask('return', { ...returned, jid });
    this.#waiting.delete(jid);
    this.journal.finish(jid);
  }

  async #flush(): Promise<void> {
    this.#flushing = true;
    while (this.#waiting.size > 0) {
      const batch = [...this.#waiting].slice(0, RETURNS_AT_ONCE);
      const outcomes = await Promise.allSettled(
        batch.map(([jid, kept]) => this.#deliver(jid, kept)),
      );
      const fault: unknown = outcomes.find((outcome) => outcome.status === 'rejected')?.reason;
      if (fault === undefined) continue;
      if (!(fault instanceof Disconnected))
        warnOnce(this.log, `a return is waiting: ${messageOf(fault)}`);
      await wait(RETRY_MS);
    }
    this.#flushing = false;
  }
}
