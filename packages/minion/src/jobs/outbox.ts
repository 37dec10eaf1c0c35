import { setTimeout as wait } from 'node:timers/promises';
import { hasCode, messageOf } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import { failure } from '../context/run-job.ts';
import { currentBoot } from '../host/boot.ts';
import type { Journal } from '../journal/journal.ts';
import { jidOf, reportedCall, type OwnRun } from '../journal/own-run.ts';
import { asReturn } from '../journal/returns.ts';
import { Disconnected } from '../link/connection.ts';
import type { MasterLink } from '../link/master-link.ts';

const RETRY_MS = 1000;
const RETURNS_AT_ONCE = 16;
/** Scheduled runs keep coming while the master is down, and must leave room for its jobs. */
const MAX_OWN_RETURNS = 1000;
const OWN_SHARE_OF_JOURNAL = 0.5;
const DAMAGED = "The job ended, but its return was lost: it is damaged in the minion's journal";

interface Waiting {
  /** Undefined once it has had to wait: it is then read from the journal, to save memory. */
  readonly returned: Return | undefined;
  readonly own: OwnRun | undefined;
  readonly bytes: number;
}

/** Sends returns until the master has stored them. */
export class Outbox {
  /** By ticket, the oldest first. */
  readonly #ofJobs = new Map<string, Waiting>();
  readonly #ofOwnRuns = new Map<string, Waiting>();
  readonly #flushing = new Set<Map<string, Waiting>>();

  constructor(
    private readonly link: MasterLink,
    private readonly journal: Journal,
    private readonly log: Log,
  ) {}

  /** The master's jobs whose returns wait. */
  jids(): string[] {
    return [...this.#ofJobs.keys()];
  }

  has(jid: string): boolean {
    return this.#ofJobs.has(jid);
  }

  /** Two queues, so that a backlog of scheduled runs delays no operator's job. */
  add(ticket: string, returned: Return, own?: OwnRun): void {
    const queue = own ? this.#ofOwnRuns : this.#ofJobs;
    const waits = this.#flushing.has(queue) || !this.link.current;
    queue.set(ticket, {
      returned: waits && this.journal.hasReturn(ticket) ? undefined : returned,
      own,
      bytes: returned.value.length + (own ? this.journal.sizeOf(ticket, 'job') : 0),
    });
    if (own) this.#dropOldestRuns();
    if (!this.#flushing.has(queue)) void this.#flush(queue);
  }

  #dropOldestRuns(): void {
    const runs = this.#ofOwnRuns;
    const room = this.journal.maxBytes * OWN_SHARE_OF_JOURNAL;
    let bytes = [...runs.values()].reduce((total, run) => total + run.bytes, 0);
    for (const [ticket, oldest] of runs) {
      if (runs.size === 1 || (runs.size <= MAX_OWN_RETURNS && bytes <= room)) return;
      const { schedule, fun } = oldest.own?.call ?? {};
      warnOnce(
        this.log,
        `the oldest returns of the scheduled job ${schedule ?? fun} are being dropped: at most ${MAX_OWN_RETURNS} wait for the master, in half of journal_max_mb`,
      );
      bytes -= oldest.bytes;
      runs.delete(ticket);
      this.journal.finish(ticket);
    }
  }

  async #deliver(queue: Map<string, Waiting>, ticket: string): Promise<void> {
    const connection = await this.link.connected();
    const waiting = queue.get(ticket);
    if (!waiting) return;
    const returned =
      waiting.returned ?? this.journal.keptReturn(ticket) ?? asReturn(failure(DAMAGED));
    const report = { ...returned, jid: jidOf(ticket) };
    if (report.reboot && report.reboot.boot !== currentBoot()) delete report.reboot;
    const { own } = waiting;
    await (own
      ? connection.ask('scheduledReturn', { ...report, token: own.token, call: reportedCall(own) })
      : connection.ask('return', report));
    queue.delete(ticket);
    this.journal.finish(ticket);
  }

  async #flush(queue: Map<string, Waiting>): Promise<void> {
    this.#flushing.add(queue);
    while (queue.size > 0) {
      const batch = [...queue.keys()].slice(0, RETURNS_AT_ONCE);
      const outcomes = await Promise.allSettled(
        batch.map((ticket) => this.#deliver(queue, ticket)),
      );
      const fault: unknown = outcomes.find((outcome) => outcome.status === 'rejected')?.reason;
      if (fault === undefined) continue;
      if (!(fault instanceof Disconnected) && !hasCode(fault, 'ABORT_ERR'))
        warnOnce(this.log, `a return is waiting: ${messageOf(fault)}`);
      await wait(RETRY_MS);
    }
    this.#flushing.delete(queue);
  }
}
