import type { Log } from '../log/log.ts';
import type { Bar, ScheduledJob } from './scheduled-job.ts';

/** Timers stand still while a host is suspended, and know nothing of its date being set. */
const LONGEST_SLEEP_MS = 10_000;
const WAITING_POLL_MS = 1000;
/** Within this, a time that the clock jumps over is made up for, and one that it repeats is not run again. */
const CLOCK_TOLERANCE_MS = 3_600_000;

export type SkipReason = Bar | 'disabled' | 'maxrunning' | 'skip_explicit' | 'missed' | 'salt';

/** Times are of the wall clock. */
export interface JobStatus {
  readonly next?: number;
  readonly lastRun?: number;
  /** Set if the last run that was due did not take place. */
  readonly skipped?: { readonly reason: SkipReason; readonly at: number };
}

export interface TimetableSetup {
  readonly log: Log;
  /** Milliseconds on a clock that nobody can set. */
  steadyClock(this: void): number;
  running(job: ScheduledJob): number;
  /** Whether a Salt on this host runs this job at present. */
  isLeftToSalt?(name: string): boolean;
  /** `due` is the time that the run stands for, without its splay. It must not throw. */
  start(job: ScheduledJob, due: number): void;
}

/** The times of an interval are on the steady clock, and all others on the wall clock. */
interface Slot {
  job: ScheduledJob;
  /** When `due` was worked out. */
  since: number;
  due: number;
  splayMs: number;
  /** Extra runs up to this time are done with. */
  extrasDone: number;
  /** A run that waits for its range. */
  waiting: boolean;
  status: JobStatus;
}

const drawSplay = ({ splay: { start, end } }: ScheduledJob): number =>
  Math.round(start + Math.random() * (end - start)) * 1000;

/** Starts jobs when they are due. */
export class Timetable {
  #slots = new Map<string, Slot>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly setup: TimetableSetup) {}

  /** Replaces the jobs. One whose times are as before keeps its place. */
  set(jobs: ReadonlyMap<string, ScheduledJob>): void {
    const before = this.#slots;
    this.#slots = new Map();
    for (const [name, job] of jobs) {
      const known = before.get(name);
      const kept = known?.job.timingKey === job.timingKey ? known : undefined;
      this.#slots.set(name, kept ? Object.assign(kept, { job }) : this.#open(job));
    }
    this.#tick();
  }

  status(name: string): JobStatus {
    const slot = this.#slots.get(name);
    if (!slot || slot.due === Infinity) return slot?.status ?? {};
    return { ...slot.status, next: this.#onWallClock(slot, slot.due + slot.splayMs) };
  }

  /** Starts a job now, whatever its times. False if `maxrunning` forbids it. */
  runNow(name: string): boolean {
    const slot = this.#slots.get(name);
    return slot !== undefined && this.#start(slot, Date.now());
  }

  stop(): void {
    this.set(new Map());
  }

  #open(job: ScheduledJob): Slot {
    const slot = {
      job,
      since: 0,
      due: 0,
      splayMs: 0,
      waiting: false,
      status: {},
      extrasDone: Date.now(),
    };
    this.#plan(slot, this.#now(slot));
    if (job.runOnStart && job.enabled) this.#startUnlessSalts(slot, Date.now());
    // So that the log says so now, and not only when the job is due.
    else this.setup.isLeftToSalt?.(job.call.schedule);
    return slot;
  }

  #now({ job }: Slot): number {
    return job.timing.everyMs === undefined ? Date.now() : this.setup.steadyClock();
  }

  #onWallClock(slot: Slot, time: number): number {
    return slot.job.timing.everyMs === undefined ? time : time - this.#now(slot) + Date.now();
  }

  #plan(slot: Slot, since: number): void {
    const { timing } = slot.job;
    slot.since = since;
    slot.due =
      timing.everyMs === undefined ? (timing.next(since) ?? Infinity) : since + timing.everyMs;
    slot.splayMs = drawSplay(slot.job);
  }

  #skip(slot: Slot, reason: SkipReason): false {
    slot.status = { ...slot.status, skipped: { reason, at: Date.now() } };
    return false;
  }

  #start(slot: Slot, due: number): boolean {
    const { job } = slot;
    if (this.setup.running(job) >= job.maxRunning) return this.#skip(slot, 'maxrunning');
    slot.status = { lastRun: Date.now() };
    this.setup.start(job, due);
    return true;
  }

  #startUnlessBarred(slot: Slot, due: number): void {
    const barred = slot.job.barAt(Date.now());
    slot.waiting = slot.job.enabled && barred?.waits === true;
    if (!slot.job.enabled) this.#skip(slot, 'disabled');
    else if (barred) this.#skip(slot, barred.bar);
    else this.#startUnlessSalts(slot, due);
  }

  #startUnlessSalts(slot: Slot, due: number): void {
    if (this.setup.isLeftToSalt?.(slot.job.call.schedule)) this.#skip(slot, 'salt');
    else this.#start(slot, due);
  }

  #runByCalendar(slot: Slot, due: number, lateMs: number): void {
    if (lateMs <= CLOCK_TOLERANCE_MS) return this.#startUnlessBarred(slot, due);
    const { schedule } = slot.job.call;
    this.setup.log.warn(
      `the scheduled job ${schedule} missed its run of ${new Date(due).toISOString()}: the clock was set, or the host slept`,
    );
    this.#skip(slot, 'missed');
  }

  #runRegular(slot: Slot, now: number): void {
    const { timing, skips } = slot.job;
    const at = slot.due + slot.splayMs;
    const [due, splayed] = [this.#onWallClock(slot, slot.due), this.#onWallClock(slot, at)];
    const isNamed = (skip: number): boolean =>
      [due, splayed].some((time) => skip - 100 <= time && time < skip + 1100);
    // Counting from when it was due keeps an interval from drifting.
    const isPrompt = timing.everyMs !== undefined && now - at < timing.everyMs / 2;
    this.#plan(slot, isPrompt ? at : now);
    if (skips.some(isNamed)) this.#skip(slot, 'skip_explicit');
    else if (timing.everyMs === undefined) this.#runByCalendar(slot, due, now - at);
    else this.#startUnlessBarred(slot, Date.now());
  }

  /** Starts what is due, and returns the milliseconds until the next check. */
  #attend(slot: Slot): number {
    const now = this.#now(slot);
    if (now < slot.since - CLOCK_TOLERANCE_MS) this.#plan(slot, now);
    const pending = (): number => Math.min(...slot.job.extras.filter((at) => at > slot.extrasDone));
    const extra = pending();
    if (now >= slot.due + slot.splayMs) this.#runRegular(slot, now);
    else if (Date.now() >= extra) {
      slot.extrasDone = extra;
      this.#runByCalendar(slot, extra, Date.now() - extra);
    } else if (slot.waiting) {
      this.#startUnlessBarred(slot, Date.now());
      if (!slot.waiting && slot.job.timing.everyMs !== undefined) this.#plan(slot, now);
    }
    const untilDue = Math.min(slot.due + slot.splayMs - now, pending() - Date.now());
    return slot.waiting ? Math.min(untilDue, WAITING_POLL_MS) : untilDue;
  }

  #tick(): void {
    clearTimeout(this.#timer);
    if (this.#slots.size === 0) return;
    let sleepMs = LONGEST_SLEEP_MS;
    for (const slot of this.#slots.values()) sleepMs = Math.min(sleepMs, this.#attend(slot));
    this.#timer = setTimeout(() => this.#tick(), Math.max(1, sleepMs));
  }
}
