import type { DownMessage, UpMessage } from '@brine/common/protocol/messages.ts';
import type { MinionLink } from '../../minions/link.ts';
import type { Job } from '../../store/jobs.ts';

export type Login = Extract<UpMessage, { type: 'login' }>;

/** Steady clocks drift apart by far less than this share of the time that passes. */
const DRIFT = 0.001;
const PROBE_MS = 2000;

/** A minion that has proved who it is. Its identity comes from here, never from a later message. */
export class Session implements MinionLink {
  readonly id: string;
  readonly role: Login['role'];
  readonly instance: string;
  readonly journal: string;
  readonly release: string;
  readonly mayResend = true;
  ready = false;
  ended = false;
  /** How many of its requests are unanswered. */
  asking = 0;
  /** The heartbeat interval, as last agreed. */
  beatMs = 0;
  /** Called when it is next heard from, or ends. */
  readonly watchers = new Set<() => void>();
  #clock = { lead: -Infinity, at: 0 };

  constructor(
    login: Login,
    /** Resolves to false when the message certainly did not arrive. */
    readonly send: (message: DownMessage) => Promise<boolean>,
    readonly address?: string,
  ) {
    ({ id: this.id, role: this.role, instance: this.instance } = login);
    ({ journal: this.journal, release: this.release } = login);
    this.readClock(login.clock);
  }

  sendJob({ jid, spec, deadline }: Job): Promise<boolean> {
    return this.send({ type: 'job', jid, spec, startBy: this.#clockAfter(deadline - Date.now()) });
  }

  dismiss(reason: string): void {
    void this.send({ type: 'closed', reason });
  }

  /** Whether the minion answers a heartbeat. */
  async probe(): Promise<boolean> {
    const heard = await new Promise<boolean>((resolve) => {
      const settle = (answered = true): void => {
        clearTimeout(timer);
        this.watchers.delete(settle);
        resolve(answered);
      };
      const timer = setTimeout(settle, PROBE_MS, false);
      this.watchers.add(settle);
      void this.send({ type: 'beat', beatMs: this.beatMs, probe: true });
    });
    return heard && !this.ended;
  }

  #lead(at: number): number {
    return this.#clock.lead - (at - this.#clock.at) * DRIFT;
  }

  /** A reading is old when it arrives, so the minion's clock leads ours by at least the difference. */
  readClock(reading: number): void {
    const at = performance.now();
    this.#clock = { lead: Math.max(this.#lead(at), reading - at), at };
  }

  /** A time on the minion's clock that comes no later than `ms` from now. */
  #clockAfter(ms: number): number {
    const then = performance.now() + ms;
    return Math.floor(then + this.#lead(then));
  }
}
