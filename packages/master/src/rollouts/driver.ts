import { remembered } from '@brine/common/values/remember.ts';
import { presenceOf, type ClusterPresence } from '../cluster/presence.ts';
import type { Entry } from '../control/rollout-record.ts';
import { inheritCause } from '../jobs/causes.ts';
import type { JobParts } from '../jobs/publisher.ts';
import { advance } from '../store/jobs.ts';
import type { Progress } from './progress.ts';
import { appendLog, attemptsOf, type Attempt } from './queries.ts';

/** How often all active minions are checked. Those with news are checked at once. */
const POLL_MS = 500;
/** A minion that takes no job in time must not be offered it for ever. */
const MAX_UNDELIVERED = 5;
/** How long minions get to find a master that has started or taken over. */
const RETURN_MS = 10_000;
/** A minion's longest pause between reconnections. It pauses for a twentieth of the outage. */
const LONGEST_PAUSE_MS = 30_000;

export type DriverParts = Pick<
  JobParts,
  'config' | 'store' | 'cluster' | 'presence' | 'dispatcher'
>;

/**
 * Takes one rollout forward. What it decides in a step is committed together, with any job that it
 * sends. After a step that failed it is ahead of the store, and must be replaced.
 */
export class Driver {
  /** The waiting minions in reverse order, without those that were `#away` at their turn. */
  #waiting: string[];
  readonly #absent = new Set<string>();
  readonly #missedSince = new Map<string, number>();
  readonly #graceUntil: number;
  readonly #changed = new Set<string>();
  /** For each job that some minion has yet to finish, the function that stops observing it. */
  readonly #observed = new Map<string, () => void>();
  #decided: Entry[] = [];
  #pollAt = 0;

  /** `since` is when this master was last able to begin driving. */
  constructor(
    private readonly parts: DriverParts,
    readonly progress: Progress,
    since: number,
    private readonly wake: () => void,
  ) {
    this.#waiting = [...progress.waiting].reverse();
    const longestOutage = Math.max(0, since - progress.lastAt);
    this.#graceUntil = since + RETURN_MS + Math.min(LONGEST_PAUSE_MS, longestOutage / 20);
    for (const { jid } of progress.active.values()) this.#observe(jid);
  }

  close(): void {
    for (const stop of this.#observed.values()) stop();
  }

  /** Gives whether the log has grown. */
  async step(): Promise<boolean> {
    const { progress } = this;
    const length = progress.length;
    const polling = performance.now() >= this.#pollAt;
    const due = [...(polling ? progress.active.keys() : this.#changed)];
    this.#changed.clear();
    await this.#review(due);
    if (polling) {
      await this.#retryAbsent();
      this.#forgetFinishedJobs();
      this.#pollAt = performance.now() + POLL_MS;
    }
    this.#stopIfDue();
    this.#endIfDue();
    await this.#commit(length, await this.#takeTurns());
    return progress.length > length;
  }

  #decide(entry: Entry): void {
    this.#decided.push(entry);
    this.progress.apply(entry, Date.now());
  }

  #observe(jid: string): void {
    const changed = (id: string): void => {
      this.#changed.add(id);
      this.wake();
    };
    remembered(this.#observed, jid, () =>
      this.parts.dispatcher.observers.add(jid, { changed, progress() {} }),
    );
  }

  #forgetFinishedJobs(): void {
    const open = new Set(Array.from(this.progress.active.values(), ({ jid }) => jid));
    for (const [jid, stop] of this.#observed) {
      if (!open.has(jid) && this.#observed.delete(jid)) stop();
    }
  }

  /** Records whether a minion is missing, and returns for how many milliseconds it has been. */
  #missedFor(id: string, missed: boolean): number {
    if (!missed) this.#missedSince.delete(id);
    return missed ? Date.now() - remembered(this.#missedSince, id, Date.now) : 0;
  }

  #isOverdue(id: string, missed: boolean): boolean {
    const timeoutMs = this.parts.config.gather_job_timeout * 1000;
    return this.#missedFor(id, missed) > timeoutMs && Date.now() > this.#graceUntil;
  }

  async #review(ids: readonly string[]): Promise<void> {
    const byJob = new Map<string, string[]>();
    for (const id of ids) {
      const place = this.progress.active.get(id);
      if (place) remembered(byJob, place.jid, () => []).push(id);
    }
    const where = await presenceOf(this.parts, ids);
    for (const [jid, minions] of byJob) {
      for (const attempt of await attemptsOf(this.parts.store.db, jid, minions))
        await this.#judge(jid, attempt, where);
    }
  }

  async #judge(jid: string, attempt: Attempt, where: ClusterPresence): Promise<void> {
    const { minion: id, status, retcode, success } = attempt;
    const { active, lost, plan } = this.progress;
    const inTime = Date.now() < (active.get(id)?.sentAt ?? 0) + plan.timeoutMs;
    if (retcode !== null) {
      const failed = retcode !== 0 || !success || status === 'interrupted';
      if (attempt.reboot_from === null) this.#decide({ kind: 'returned', id, jid, failed });
      else this.#awaitBoot(jid, attempt, failed);
    } else if (status === 'interrupted') {
      this.#decide({ kind: 'silent', id, jid, standing: status });
    } else if (status === 'undelivered') {
      this.#requeue(id);
    } else if (status === 'queued') {
      // The deadline alone would not do: another master's clock may be behind.
      if (!inTime && (await this.#withdraw(jid, id))) this.#requeue(id);
    } else {
      // Past its deadline, a job that was never acknowledged may have arrived or not.
      const inTouch = status === 'running' ? where.connected.has(id) : inTime;
      const arriving = !where.connected.has(id) && !where.absent.has(id);
      const overdue = this.#isOverdue(id, !inTouch && !arriving);
      const standing = status === 'running' ? status : 'unknown';
      if (overdue && !lost.has(id)) this.#decide({ kind: 'lost', id, jid, standing });
      else if (inTouch && lost.has(id)) this.#decide({ kind: 'found', id });
    }
  }

  /** Being out of touch is no fault in a minion that reboots, and being in touch is not enough. */
  #awaitBoot(jid: string, { minion: id, reboot_due: due }: Attempt, failed: boolean): void {
    const { rebooting, lost, plan } = this.progress;
    if (!rebooting.has(id)) this.#decide({ kind: 'rebooting', id, failed });
    const isOverdue = Date.now() > Math.max((due ?? 0) + plan.lostWaitMs, this.#graceUntil);
    if (isOverdue && !lost.has(id)) this.#decide({ kind: 'lost', id, jid, standing: 'rebooting' });
  }

  #withdraw(jid: string, minion: string): Promise<boolean> {
    const to = { status: 'undelivered' } as const;
    return this.parts.store.write((db) => advance(db, { jid, minion }, 'queued', to));
  }

  #requeue(id: string): void {
    this.#decide({ kind: 'requeued', id });
    if ((this.progress.undelivered.get(id) ?? 0) < MAX_UNDELIVERED) this.#absent.add(id);
    else this.#decide({ kind: 'skipped', minions: [id], why: 'gone' });
  }

  /** When all others have had their turn, those that were away get another, or are given up. */
  async #retryAbsent(): Promise<void> {
    const { stopped, plan } = this.progress;
    if (stopped || this.#waiting.length > 0) return;
    const away = [...this.#absent];
    const { connected, absent } = await presenceOf(this.parts, away);
    const awaited = Date.now() < plan.created + plan.deliverWithinMs;
    const gone = away.filter((id) => this.#isOverdue(id, absent.has(id)) && !awaited);
    for (const id of [...connected, ...gone]) this.#absent.delete(id);
    this.#waiting = away.filter((id) => connected.has(id)).reverse();
    if (gone.length > 0) this.#decide({ kind: 'skipped', minions: gone, why: 'gone' });
  }

  #reasonToStop(): string | undefined {
    const { plan, failures, lost, done, rebooting, lastAt } = this.progress;
    if (failures.size >= (plan.maxFailures ?? Infinity)) {
      if (plan.maxFailures !== 1)
        return `${failures.size} minions failed. Batch run stopped due to max-failures`;
      const [id = ''] = failures;
      const hasFailed = done.get(id)?.outcome === 'failed' || (rebooting.has(id) && !lost.has(id));
      const what = hasFailed ? 'returned with non-zero exit code' : 'did not return';
      return `Minion ${id} ${what}. Batch run stopped due to failhard`;
    }
    const givenUpAt = Math.max(lastAt + plan.lostWaitMs, this.#graceUntil);
    if (lost.size < plan.size || Date.now() < givenUpAt) return undefined;
    return 'Every place is held by a minion that is out of touch. Batch run stopped';
  }

  #stopIfDue(): void {
    const { progress } = this;
    if (progress.waiting.size === 0) return;
    const reason = progress.stopped ? undefined : this.#reasonToStop();
    if (reason) this.#decide({ kind: 'stopped', reason, cancelled: false });
    if (progress.stopped)
      this.#decide({ kind: 'skipped', minions: [...progress.waiting], why: 'stopped' });
  }

  #endIfDue(): void {
    const { waiting, active, lost } = this.progress;
    if (waiting.size > 0 || active.size > lost.size) return;
    for (const entry of lost.values()) this.#decide({ ...entry, kind: 'silent' });
    this.#decide({ kind: 'ended' });
  }

  /** The minions to send the job to now. */
  async #takeTurns(): Promise<string[]> {
    const free = this.progress.stopped ? 0 : this.progress.freeSlots(Date.now());
    const chosen: string[] = [];
    while (chosen.length < free && this.#waiting.length > 0) {
      const next = this.#waiting.splice(chosen.length - free).reverse();
      const { connected, absent } = await presenceOf(this.parts, next);
      for (const id of next) {
        this.#missedFor(id, absent.has(id));
        if (connected.has(id)) chosen.push(id);
        else this.#absent.add(id);
      }
    }
    return chosen;
  }

  async #commit(length: number, minions: string[]): Promise<void> {
    const { store, dispatcher } = this.parts;
    const { id, plan } = this.progress;
    const decided = this.#decided;
    this.#decided = [];
    if (minions.length === 0) {
      if (decided.length > 0) await store.write((db) => appendLog(db, id, length, decided));
      return;
    }
    // Each job names only its own minions, or storing a list of n would cost n squared.
    const spec = plan.spec.targetType === 'list' ? { ...plan.spec, target: minions } : plan.spec;
    const { jid } = await dispatcher.dispatch(spec, minions, {
      withinMs: plan.timeoutMs,
      awaitOffline: false,
      missing: [],
      async inSameTransaction(db, sent) {
        await appendLog(db, id, length, [...decided, { kind: 'sent', jid: sent, minions }]);
        await inheritCause(db, id, sent);
      },
    });
    this.progress.apply({ kind: 'sent', jid, minions }, Date.now());
    this.#observe(jid);
    // Some may have answered before they were observed.
    for (const minion of minions) this.#changed.add(minion);
    this.wake();
  }
}
