import { randomUUID } from 'node:crypto';
import { setTimeout as wait } from 'node:timers/promises';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import { Connection, Disconnected, type JobMessage } from './connection.ts';
import { enrol, Refused, type Applicant } from './enrol.ts';

/** How long a request waits for a master that has gone away. */
const PATIENCE_MS = 60_000;
const MAX_TRIES = 5;
const SHORT_OUTAGE_MS = 60_000;
const SHORT_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;

/** The pause before the next try: about a second for a minute, then longer, and never in step. */
export function pauseAfter(outageMs: number, random = Math.random): number {
  const longest =
    outageMs < SHORT_OUTAGE_MS ? SHORT_PAUSE_MS : Math.min(LONGEST_PAUSE_MS, outageMs / 20);
  const pause = Math.min(longest, 100 + outageMs);
  return pause * (0.5 + random() / 2);
}

export interface LinkSetup extends Applicant {
  readonly journal: string;
  readonly log: Log;
  onJob?(this: void, job: JobMessage): void;
}

/** A minion's way to its master, through however many connections that takes. */
export class MasterLink {
  readonly #instance = randomUUID();
  readonly #stopped = new AbortController();
  #connection: Connection | undefined;
  #connecting: Promise<Connection> | undefined;
  #lastFault = '';

  constructor(private readonly setup: LinkSetup) {}

  /** The open connection, if there is one now. */
  get current(): Connection | undefined {
    return this.#connection?.isOpen ? this.#connection : undefined;
  }

  async #open(master: string, waitMs: number): Promise<Connection> {
    const { id, role, journal, onJob } = this.setup;
    try {
      const admission = await enrol(this.setup, master, waitMs);
      this.#stopped.signal.throwIfAborted();
      this.#connection = new Connection(
        admission,
        { id, role, journal, instance: this.#instance },
        onJob,
      );
      await this.#connection.opened;
      return this.#connection;
    } catch (error) {
      const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
      const message = `cannot join the master ${master}: ${messageOf(cause)}`;
      throw error instanceof Refused
        ? new Refused(message, error.pending)
        : new Disconnected(message);
    }
  }

  /** Tries each master once, in order. */
  async connect(waitMs = 0): Promise<Connection> {
    const masters = [this.setup.config.master].flat();
    const faults: unknown[] = [];
    for (const master of masters) {
      try {
        return await this.#open(master, Math.ceil(waitMs / masters.length));
      } catch (error) {
        faults.push(error);
      }
    }
    throw faults.find((fault) => fault instanceof Refused) ?? faults[0];
  }

  /** A daemon tries for ever, and says why it fails whenever that changes. Others give up. */
  async #keepTrying(): Promise<Connection> {
    const { role, config, log } = this.setup;
    const acceptanceMs = config.acceptance_wait_time * 1000;
    const began = performance.now();
    for (let waitMs = 0; ;) {
      const tried = performance.now();
      let pause: number;
      try {
        return await this.connect(waitMs);
      } catch (error) {
        const outageMs = performance.now() - began;
        const refused = error instanceof Refused;
        if (role === 'call' && (refused || outageMs > PATIENCE_MS)) throw error;
        this.#stopped.signal.throwIfAborted();
        if (messageOf(error) !== this.#lastFault) log.warn(messageOf(error));
        this.#lastFault = messageOf(error);
        // The master holds a pending minion's request until it rules, which serves as the pause.
        const pending = refused && error.pending;
        pause = pending
          ? tried + waitMs - performance.now()
          : refused
            ? acceptanceMs
            : pauseAfter(outageMs);
        waitMs = pending ? acceptanceMs : 0;
      }
      await wait(Math.max(0, pause), undefined, { signal: this.#stopped.signal });
    }
  }

  /** An open connection, made if need be. */
  async connected(): Promise<Connection> {
    this.#stopped.signal.throwIfAborted();
    if (this.current) return this.current;
    this.#connecting ??= this.#keepTrying().finally(() => {
      this.#connecting = undefined;
      this.#lastFault = '';
    });
    return this.#connecting;
  }

  /** Asks, and asks again on a new connection if this one ends. Every request bears repeating. */
  async ask<Name extends keyof MinionService>(
    name: Name,
    body: Ask<MinionService, Name>,
  ): Promise<Answer<MinionService, Name>> {
    for (let tries = 1; ; tries += 1) {
      const connection = this.current ?? (await this.#withinPatience());
      try {
        return await connection.ask(name, body);
      } catch (error) {
        if (!(error instanceof Disconnected)) throw error;
        if (tries === MAX_TRIES)
          throw new BrineError(`the master did not answer: ${error.message}`);
      }
    }
  }

  #withinPatience(): Promise<Connection> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new BrineError(this.#lastFault || 'no master answers')),
        PATIENCE_MS,
      );
      this.connected()
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  async close(): Promise<void> {
    this.#stopped.abort(new BrineError('the minion is stopping'));
    await this.#connection?.close();
  }
}
