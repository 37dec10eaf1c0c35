import { randomUUID } from 'node:crypto';
import { setTimeout as wait } from 'node:timers/promises';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import { enrol, Refused, type Admission, type Applicant } from '../enrolment/enrol.ts';
import { firstToAnswer, inOrderOfTrial } from '../enrolment/master-list.ts';
import { Connection, Disconnected, type JobMessage } from './connection.ts';

/** How long a request waits for a master that has gone away. */
const TIMEOUT_MS = 60_000;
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

function faultOf(master: string, error: unknown): BrineError {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const message = `cannot join the master ${master}: ${messageOf(cause)}`;
  return error instanceof Refused ? new Refused(message, error.pending) : new Disconnected(message);
}

export interface LinkSetup extends Applicant {
  readonly journal: string;
  readonly log: Log;
  onJob?(this: void, job: JobMessage): void;
}

/** A minion's link to its master, which reconnects as needed. */
export class MasterLink {
  readonly #instance = randomUUID();
  readonly #stopped = new AbortController();
  /** The one that was tried last stands last. */
  readonly #masters: Set<string>;
  #connection: Connection | undefined;
  #connecting: Promise<Connection> | undefined;
  #lastFault = '';

  constructor(private readonly setup: LinkSetup) {
    this.#masters = new Set(inOrderOfTrial(setup.config));
  }

  /** The open connection, if there is one now. */
  get current(): Connection | undefined {
    return this.#connection?.isOpen ? this.#connection : undefined;
  }

  async #open(admission: Admission): Promise<Connection> {
    const { id, role, journal, onJob } = this.setup;
    this.#stopped.signal.throwIfAborted();
    const credentials = { id, role, journal, instance: this.#instance };
    this.#connection = new Connection(admission, credentials, onJob);
    await this.#connection.opened;
    return this.#connection;
  }

  /** Tries each master once. */
  async connect(waitMs = 0): Promise<Connection> {
    if (this.setup.config.master_type === 'disable')
      throw new Refused('the config has master_type: disable', false);
    const untried = new Set(this.#masters);
    const faults: BrineError[] = [];
    const giveUp = (master: string, error: unknown): void => {
      untried.delete(master);
      faults.push(faultOf(master, error));
    };
    while (untried.size > 0) {
      const first = await firstToAnswer(
        [...untried],
        (master, signal) => enrol(this.setup, master, waitMs, signal),
        giveUp,
      );
      if (!first) break;
      const { master, answer } = first;
      this.#masters.delete(master);
      this.#masters.add(master);
      try {
        return await this.#open(answer);
      } catch (error) {
        giveUp(master, error);
      }
    }
    throw (
      faults.find((fault) => fault instanceof Refused) ??
      new Disconnected(faults.map(messageOf).sort().join('; '))
    );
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
        if (role === 'call' && (refused || outageMs > TIMEOUT_MS)) throw error;
        this.#stopped.signal.throwIfAborted();
        if (messageOf(error) !== this.#lastFault) log.warn(messageOf(error));
        this.#lastFault = messageOf(error);
        // The master holds a pending minion's request until its key is decided, which serves as the
        // pause.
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

  /** Sends a request, and resends it on a new connection if this one ends. All are idempotent. */
  async ask<Name extends keyof MinionService>(
    name: Name,
    body: Ask<MinionService, Name>,
  ): Promise<Answer<MinionService, Name>> {
    for (let tries = 1; ; tries += 1) {
      const connection = this.current ?? (await this.#connectedInTime());
      try {
        return await connection.ask(name, body);
      } catch (error) {
        if (!(error instanceof Disconnected)) throw error;
        if (tries === MAX_TRIES)
          throw new BrineError(`the master did not answer: ${error.message}`);
      }
    }
  }

  #connectedInTime(): Promise<Connection> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new BrineError(this.#lastFault || 'no master answers')),
        TIMEOUT_MS,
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
