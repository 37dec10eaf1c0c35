import { configToSend } from '@brine/common/child/messages.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { keyOf, type Destination } from '@brine/common/returners/destination.ts';
import { Forwarder } from '@brine/common/returners/forwarder.ts';
import { ReturnerWorker } from '@brine/common/returners/worker.ts';
import { dict } from '@brine/common/values/value.ts';
import { Reconciler } from '../cluster/reconciler.ts';
import type { EventParts } from '../events/bus.ts';
import type { Database } from '../store/schema.ts';
import { StoredBacklog, type Batching } from './stored-backlog.ts';

export const OWN_TAGS = 'salt/returners/';
const REPORT_MS = 60_000;
/** The room that a full backlog still has for those reports. */
const RESERVE_MB = 1;

export interface ReturnerParts extends EventParts {
  readonly loaded: Loaded<MasterConfig>;
}

/** One destination on the master, with its backlog and its process. */
export class Returner {
  readonly key: string;
  readonly #label: string;
  readonly #backlog: StoredBacklog;
  readonly #worker: ReturnerWorker;
  readonly #forwarder: Forwarder;
  readonly #adopter: Reconciler;
  #dropped = 0;
  #nextReport: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: ReturnerParts,
    private readonly destination: Destination,
    batching: Batching,
  ) {
    const { loaded, log } = parts;
    const wake = (): void => this.#forwarder.wake();
    this.key = keyOf(destination);
    this.#label = `the returner ${destination.name}`;
    this.#backlog = new StoredBacklog(parts, this.key, batching, wake);
    this.#worker = new ReturnerWorker(log);
    this.#forwarder = new Forwarder({
      label: this.#label,
      backlog: this.#backlog,
      log,
      send: (items) => this.#worker.deliver({ ...configToSend(loaded), destination, items }),
    });
    this.#adopter = new Reconciler(parts, 'returners', () => this.#adopt());
  }

  async #adopt(): Promise<void> {
    const count = await this.#backlog.adopt();
    if (count === 0) return;
    this.parts.log.info(`${this.#label} takes over ${count} items from a master that has stopped`);
    this.#forwarder.retryAll();
  }

  /** Within a write. `urgent` is for the report of a full backlog, which the sink must get too. */
  async keep(db: Database, item: Uint8Array, urgent = false): Promise<void> {
    if (!(await this.#backlog.isFull(db, urgent ? RESERVE_MB : 0)))
      return this.#backlog.add(db, item);
    this.parts.store.afterCommit(() => {
      this.#dropped += 1;
      if (!this.#nextReport) this.#reportDropped();
    });
  }

  #reportDropped(): void {
    const { config, events, log } = this.parts;
    const [count, { name }] = [this.#dropped, this.destination];
    this.#dropped = 0;
    this.#nextReport = count > 0 ? setTimeout(() => this.#reportDropped(), REPORT_MS) : undefined;
    if (count === 0) return;
    log.error(
      `${this.#label} is losing data: its backlog has reached ${config.returner_backlog_mb} MB (returner_backlog_mb). Items dropped: ${count}`,
    );
    events.emit(`${OWN_TAGS}${name}/dropped`, () => dict({ returner: name, count }));
  }

  /** What waits stays in the store, for another master or the next start. */
  async stop(): Promise<void> {
    this.#reportDropped();
    clearTimeout(this.#nextReport);
    await Promise.all([this.#adopter.stop(), this.#forwarder.stop()]);
    await this.#worker.stop();
  }
}
