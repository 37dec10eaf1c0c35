import type { Entry, Plan } from '../control/rollout-record.ts';
import type { Database } from '../store/schema.ts';
import { readLog, readPlan } from './queries.ts';

export type Outcome = 'succeeded' | 'failed' | 'no return' | 'not sent';

/** Where a rollout stands: its plan with its log applied. Each minion is waiting, active or done. */
export class Progress {
  /** How many entries have been applied, and when the last was made. */
  length = 0;
  lastAt: number;
  readonly waiting: Set<string>;
  /** The minions that have the job, each of which takes one of the batch's slots. */
  readonly active = new Map<string, { readonly jid: string; readonly sentAt: number }>();
  /** Those of them that are out of touch. */
  readonly lost = new Map<string, Extract<Entry, { kind: 'lost' }>>();
  /** Those of them that have returned, and have yet to boot again. */
  readonly rebooting = new Set<string>();
  readonly done = new Map<string, { readonly outcome: Outcome; readonly jid?: string }>();
  /** The minions that count towards `maxFailures`, which includes lost ones. */
  readonly failures = new Set<string>();
  readonly undelivered = new Map<string, number>();
  stopped: Extract<Entry, { kind: 'stopped' }> | undefined;
  ended = false;
  /** When each freed slot may be used again under `--batch-wait`, the earliest first. */
  readonly #resting: number[] = [];
  #rested = 0;

  constructor(
    readonly id: string,
    readonly plan: Plan,
  ) {
    this.waiting = new Set(plan.minions);
    this.lastAt = plan.created;
  }

  static async read(db: Database, id: string): Promise<Progress> {
    const progress = new Progress(id, await readPlan(db, id));
    for await (const { at, entry } of readLog(db, id)) progress.apply(entry, at);
    return progress;
  }

  apply(entry: Entry, at: number): void {
    this.length += 1;
    // A reboot is overdue only after `lostWaitMs`, which must not then begin again.
    if (entry.kind !== 'lost' || entry.standing !== 'rebooting') this.lastAt = at;
    switch (entry.kind) {
      case 'sent':
        for (const id of entry.minions) {
          this.waiting.delete(id);
          this.active.set(id, { jid: entry.jid, sentAt: at });
        }
        break;
      case 'requeued':
        this.#regain(entry.id);
        this.active.delete(entry.id);
        this.waiting.add(entry.id);
        this.undelivered.set(entry.id, (this.undelivered.get(entry.id) ?? 0) + 1);
        break;
      case 'lost':
        this.lost.set(entry.id, entry);
        this.failures.add(entry.id);
        break;
      case 'found':
        this.#regain(entry.id);
        break;
      case 'rebooting':
        this.#regain(entry.id);
        this.rebooting.add(entry.id);
        if (entry.failed) this.failures.add(entry.id);
        break;
      case 'returned':
        this.#finish(entry, entry.failed ? 'failed' : 'succeeded', at);
        break;
      case 'silent':
        this.#finish(entry, 'no return', at);
        break;
      case 'skipped':
        for (const id of entry.minions) {
          this.waiting.delete(id);
          this.done.set(id, { outcome: 'not sent' });
          if (entry.why === 'gone') this.failures.add(id);
        }
        break;
      case 'stopped':
        this.stopped = entry;
        break;
      case 'ended':
        this.ended = true;
    }
  }

  #regain(id: string): void {
    this.lost.delete(id);
    this.failures.delete(id);
  }

  #finish({ id, jid }: { id: string; jid: string }, outcome: Outcome, at: number): void {
    this.#regain(id);
    this.active.delete(id);
    this.rebooting.delete(id);
    this.done.set(id, { outcome, jid });
    if (outcome !== 'succeeded') this.failures.add(id);
    if (this.plan.waitMs > 0) this.#resting.push(at + this.plan.waitMs);
  }

  /** How many minions may be sent the job now. */
  freeSlots(now: number): number {
    while ((this.#resting[this.#rested] ?? Infinity) <= now) this.#rested += 1;
    return this.plan.size - this.active.size - (this.#resting.length - this.#rested);
  }
}
