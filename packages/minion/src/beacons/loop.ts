import { setTimeout as wait } from 'node:timers/promises';
import { isExpected, messageOf, stackOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { dict } from '@brine/common/values/value.ts';
import type { BeaconEntry } from '../define/beacons/entry.ts';
import type { Outbox } from './outbox.ts';
import type { Source, Trouble } from './source.ts';
import type { StateRuns } from './state-runs.ts';

/** A beacon that keeps failing may start a process at each try. */
const RETRY_MS = 5000;
/** A fault that lasts is told again after this long. */
const RETELL_MS = 600_000;
/** Timers are not exact, and a poll should not wait a whole tick more for that. */
const SLACK_MS = 20;

export interface LoopSetup {
  readonly entry: BeaconEntry;
  readonly outbox: Outbox;
  readonly log: Log;
  readonly tickMs: number;
  /** How long a tick may take before that is told as a fault. Absent if the source sees to it. */
  readonly timeoutMs?: number;
  open(trouble: Trouble): Source | Promise<Source>;
  followStateRuns(): StateRuns;
  isLeftToSalt(): boolean;
}

/** Polls one beacon at its interval, and hands its events to the outbox. */
export class Loop implements Trouble {
  /** Resolves when the beacon watches what it should, or has failed to. */
  readonly opened: Promise<void>;
  readonly #stop = new AbortController();
  readonly #intervalMs: number;
  #source: Source | undefined;
  #runs: StateRuns | undefined;
  #dueAt: number;
  #retryAt = 0;
  #isPaused = false;
  #told: { message: string; at: number } | undefined;

  constructor(private readonly setup: LoopSetup) {
    this.#intervalMs = (setup.entry.interval ?? 0) * 1000;
    this.#dueAt = performance.now() + this.#intervalMs;
    this.opened = this.#guarded(() => this.#open());
    void this.opened.then(() => this.#run());
  }

  /** Logs the fault, and fires the event that Salt fires for one. */
  fault(message: string): void {
    const { entry, log, outbox } = this.setup;
    const at = performance.now();
    if (this.#told?.message === message && at - this.#told.at < RETELL_MS) return;
    this.#told = { message, at };
    log.error(`the beacon ${entry.name} failed: ${message}`);
    outbox.add(entry.name, dict({ error: message }));
  }

  lost(count: number): void {
    this.setup.outbox.lose(this.setup.entry.name, count);
  }

  async #open(): Promise<void> {
    if (this.setup.isLeftToSalt()) return this.#close();
    if (this.setup.entry.disable_during_state_run) this.#runs ??= this.setup.followStateRuns();
    this.#source ??= await this.setup.open(this);
  }

  async #close(): Promise<void> {
    const source = this.#source;
    this.#source = undefined;
    this.#runs?.close();
    this.#runs = undefined;
    // What it would end may have died already.
    await source?.close?.().catch(() => {});
  }

  /** Gives whether a state run has kept the beacon quiet since the last tick. */
  async #gather(source: Source): Promise<boolean> {
    let isQuiet: boolean | undefined;
    const isWanted = (): boolean => !(isQuiet ??= this.#runs?.sinceLastCall() ?? false);
    try {
      await source.gather?.(isWanted);
    } catch (error) {
      await this.#close();
      throw error;
    }
    return !isWanted();
  }

  async #tick(): Promise<void> {
    const { entry, outbox } = this.setup;
    await this.#open();
    const source = this.#source;
    if (!source || this.#stop.signal.aborted) return;
    const wasPaused = this.#isPaused;
    this.#isPaused = await this.#gather(source);
    if (this.#isPaused) return wasPaused ? undefined : source.pause?.();
    const now = performance.now();
    if (now + SLACK_MS < this.#dueAt) return;
    this.#dueAt = now + this.#intervalMs;
    for (const event of await source.poll()) outbox.add(entry.name, event, source.samples);
    if (entry.run_once) this.#stop.abort();
  }

  async #guarded(work: () => Promise<void>): Promise<void> {
    const { timeoutMs, log } = this.setup;
    const late = (): void => this.fault('it has not answered within beacon_timeout');
    const timer = timeoutMs === undefined ? undefined : setTimeout(late, timeoutMs);
    try {
      await work();
    } catch (error) {
      if (this.#stop.signal.aborted) return;
      if (!isExpected(error)) log.debug(stackOf(error));
      this.#retryAt = performance.now() + RETRY_MS;
      this.fault(messageOf(error));
    } finally {
      clearTimeout(timer);
    }
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    for (;;) {
      await wait(this.setup.tickMs, null, { signal }).catch(() => {});
      if (signal.aborted) return this.#close();
      if (performance.now() >= this.#retryAt) await this.#guarded(() => this.#tick());
    }
  }

  /** What the beacon has gathered is sent without waiting for its interval. */
  async stop(): Promise<void> {
    const { entry, outbox } = this.setup;
    this.#stop.abort();
    const gathered = this.#source?.gather ? await this.#source.poll() : [];
    for (const event of gathered) outbox.add(entry.name, event);
    await this.#close();
  }
}
