import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { setTimeout as wait } from 'node:timers/promises';
import * as z from 'zod';
import { Limiter } from '@brine/common/async/limiter.ts';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { isOrdinaryWord } from '@brine/common/log/secret-set.ts';
import { masked, secretsIn } from '@brine/common/log/secrets.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { MAX_TAG_LENGTH, NOT_IN_TAG } from '@brine/common/protocol/events.ts';
import { bytes, record } from '@brine/common/protocol/service.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { encodeEvent } from '../client/fire-event.ts';
import { Disconnected } from '../link/connection.ts';
import { readSaved } from '../pillar/saved-record.ts';
import { MAX_WAITING_EVENTS, type BeaconsSetup } from './source.ts';

const FORMAT = 1;
const MAX_WAITING_BYTES = 4 * 2 ** 20;
/** Half of what the master takes from a minion, so that a flood leaves room for `event.send`. */
const [PER_SECOND, BURST] = [50, 500];
const [PACE_MS, RETRY_MS, SAVE_MS, LOSS_REPORT_MS] = [100, 1000, 5000, 10_000];
/** A large backlog is saved less often, to spare the disk in a long outage. */
const [SAVED_BYTES_PER_SECOND, LONGEST_SAVE_MS] = [200_000, 60_000];
const MAX_REFUSALS = 5;
const CONTROLS = new RegExp(NOT_IN_TAG, 'gu');

const waiting = record({ token: z.string(), tag: z.string(), fields: bytes });
type Waiting = z.output<typeof waiting>;

const queue = record({ events: z.array(waiting), bytes: z.int(), lost: z.int() });
/** The events of one beacon, the oldest first, and how many it has lost that the master has not heard of. */
type Queue = z.output<typeof queue>;

const saved = record({ queues: z.map(z.string(), queue) });

/** A file's name may hold what a tag must not. */
function fitTag(tag: string): string {
  const shown = secretsIn(tag).every(isOrdinaryWord) ? tag : masked(tag);
  return shown.replaceAll(CONTROLS, '?').slice(0, MAX_TAG_LENGTH);
}

/**
 * Sends the events of beacons until the master has them. The beacons take turns, so one that floods
 * loses only its own. Events that have had to wait are kept in `file`, for the next daemon.
 */
export class Outbox {
  #queues = new Map<string, Queue>();
  readonly #rate = new TokenBucket(PER_SECOND, BURST);
  readonly #lossReportedAt = new Map<string, number>();
  readonly #saves = new Limiter(1);
  #saveTimer: NodeJS.Timeout | undefined;
  #sending: Waiting | undefined;
  #flushing = false;
  #stopped = false;

  constructor(
    private readonly setup: Pick<BeaconsSetup, 'id' | 'minion' | 'link' | 'log'>,
    private readonly file: string,
  ) {
    try {
      this.#queues = readSaved(file, FORMAT, saved)?.queues ?? this.#queues;
    } catch (error) {
      setup.log.error(`the events of beacons in ${file} are lost: ${messageOf(error)}`);
    }
    this.#changed();
  }

  #queueOf(beacon: string): Queue {
    return remembered(this.#queues, beacon, () => ({ events: [], bytes: 0, lost: 0 }));
  }

  #remove(from: Queue, at: number): void {
    if (at !== -1) from.bytes -= from.events.splice(at, 1)[0]?.fields.length ?? 0;
  }

  /** With no master there, an event that `isSample` takes the place of an equal one that waits. */
  add(beacon: string, event: Dict, isSample = false): void {
    const { id, minion, link, log } = this.setup;
    if (minion.loaded.config.master_type === 'disable')
      return warnOnce(
        log,
        `with master_type: disable, the events of the beacon ${beacon} are dropped`,
      );
    const data = new Dict([...event].filter(([key]) => key !== 'tag'));
    const tag = fitTag(`salt/beacon/${id}/${beacon}/${str(event.get('tag') ?? '')}`);
    let fields: Uint8Array;
    try {
      // A copy, since the encoder's result is a slice that would keep its whole buffer alive.
      fields = new Uint8Array(encodeEvent(data));
    } catch (error) {
      warnOnce(log, `an event of the beacon ${beacon} cannot be sent: ${messageOf(error)}`);
      return this.lose(beacon, 1);
    }
    const own = this.#queueOf(beacon);
    const isEqual = (other: Waiting): boolean =>
      other.tag === tag && Buffer.compare(other.fields, fields) === 0;
    if (isSample && !link.current) this.#remove(own, own.events.findLastIndex(isEqual));
    own.events.push({ token: randomUUID(), tag, fields });
    own.bytes += fields.length;
    while (own.events.length > MAX_WAITING_EVENTS || own.bytes > MAX_WAITING_BYTES) {
      this.#remove(own, own.events[0] === this.#sending ? 1 : 0);
      this.lose(beacon, 1);
    }
    this.#changed();
  }

  lose(beacon: string, count: number): void {
    const own = this.#queueOf(beacon);
    if (own.lost === 0) this.setup.log.warn(`the beacon ${beacon} is losing events`);
    own.lost += count;
    this.#changed();
  }

  #changed(): void {
    if (this.#stopped) return;
    this.#saveSoon();
    if (!this.#flushing) void this.#flush();
  }

  #saveSoon(): void {
    if (this.#saveTimer) return;
    const size = [...this.#queues.values()].reduce((total, each) => total + each.bytes, 0);
    const delayMs = Math.max(SAVE_MS, (size / SAVED_BYTES_PER_SECOND) * 1000);
    this.#saveTimer = setTimeout(() => void this.#save(), Math.min(delayMs, LONGEST_SAVE_MS));
  }

  async #save(): Promise<void> {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    const write = async (): Promise<void> =>
      this.#queues.size === 0
        ? rmSync(this.file, { force: true })
        : writeAtomic(this.file, encode({ format: FORMAT, queues: this.#queues }), { mode: 0o600 });
    await this.#saves.run(write).catch((error) => {
      warnOnce(this.setup.log, `a restart would lose the events of beacons: ${messageOf(error)}`);
    });
  }

  /** Gives false if the master keeps refusing the event. It waits for a master that is away. */
  async #send(event: Waiting): Promise<boolean> {
    const { link, log } = this.setup;
    while (!this.#rate.take()) await wait(PACE_MS);
    for (let refusals = 0; refusals < MAX_REFUSALS; await wait(RETRY_MS)) {
      try {
        if (!link.current) continue;
        await link.current.ask('event', { ...event, jid: null, fromBeacon: true });
        return true;
      } catch (error) {
        if (error instanceof Disconnected) continue;
        refusals += 1;
        warnOnce(log, `the master refuses an event of a beacon: ${messageOf(error)}`);
      }
    }
    return false;
  }

  async #reportLoss(beacon: string, own: Queue): Promise<void> {
    const { id, log } = this.setup;
    const since = performance.now() - (this.#lossReportedAt.get(beacon) ?? -Infinity);
    if (own.lost === 0 || since < LOSS_REPORT_MS) return;
    const { lost: count } = own;
    const fields = encodeEvent(dict({ beacon, count }));
    await this.#send({ token: randomUUID(), tag: `salt/minion/${id}/beacon_events_lost`, fields });
    log.warn(`the beacon ${beacon} has lost at least ${count} events`);
    own.lost -= count;
    this.#lossReportedAt.set(beacon, performance.now());
  }

  async #takeTurn(beacon: string, own: Queue): Promise<void> {
    await this.#reportLoss(beacon, own);
    const [event] = own.events;
    this.#sending = event;
    if (event) {
      if (!(await this.#send(event))) own.lost += 1;
      this.#remove(own, own.events.indexOf(event));
    }
    if (own.events.length + own.lost === 0) this.#queues.delete(beacon);
    this.#saveSoon();
  }

  async #flush(): Promise<void> {
    this.#flushing = true;
    while (this.#queues.size > 0 && !this.#stopped) {
      if (!this.setup.link.current) await wait(RETRY_MS);
      else for (const [beacon, own] of this.#queues) await this.#takeTurn(beacon, own);
      if ([...this.#queues.values()].every(({ events }) => events.length === 0))
        await wait(PACE_MS);
    }
    this.#flushing = false;
  }

  stop(): Promise<void> {
    this.#stopped = true;
    return this.#save();
  }
}
