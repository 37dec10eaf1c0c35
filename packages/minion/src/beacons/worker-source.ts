import { constants } from 'node:os';
import { Child } from '@brine/common/child/child.ts';
import { configToSend } from '@brine/common/child/messages.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { keptSecrets } from '@brine/common/log/secrets.ts';
import { signalTree } from '@brine/common/process/process-tree.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { BeaconEntry } from '../define/beacons/entry.ts';
import type { BeaconsSetup, Source } from './source.ts';
import { beaconWorkerService, type BeaconWorkerService, type Held } from './worker-service.ts';

type Worker = Child<BeaconWorkerService>;

/** A beacon in a process of its own, which is killed if it hangs and started again at the next poll. */
export class WorkerSource implements Source {
  #worker: Worker | undefined;
  #isBusy = false;
  #sentPillar: Dict | undefined;

  constructor(
    private readonly setup: BeaconsSetup,
    private readonly entry: BeaconEntry,
    private readonly pillar: () => Dict | undefined,
  ) {}

  async #held(): Promise<Held> {
    this.#sentPillar = this.pillar();
    return {
      ...(await this.setup.grains.report()),
      pillar: this.#sentPillar,
      commandLimits: this.setup.commandLimits(true),
      secrets: keptSecrets(),
    };
  }

  #kill(worker: Worker, reason?: Error): void {
    if (worker.isUsable && worker.pid) signalTree(worker.pid, constants.signals.SIGKILL);
    worker.kill(reason);
  }

  async #ask<Name extends keyof BeaconWorkerService>(
    worker: Worker,
    name: Name,
    body: Ask<BeaconWorkerService, Name>,
  ): Promise<Answer<BeaconWorkerService, Name>> {
    const { beacon_timeout: seconds } = this.setup.minion.loaded.config;
    const late = new BrineError(`it was killed after ${seconds} seconds (beacon_timeout)`);
    const timer = setTimeout(() => this.#kill(worker, late), seconds * 1000);
    this.#isBusy = true;
    try {
      return await worker.ask(name, body);
    } finally {
      this.#isBusy = false;
      clearTimeout(timer);
    }
  }

  async #opened(): Promise<Worker> {
    if (this.#worker?.isUsable) return this.#worker;
    const { id, minion, log } = this.setup;
    const { name, items } = this.entry;
    const service = beaconWorkerService;
    const worker = new Child({ program: 'beacon-worker', service, log, detached: true });
    this.#worker = worker;
    const beacon = { id, name, items: [...items], held: await this.#held() };
    try {
      await this.#ask(worker, 'open', { ...configToSend(minion.loaded), ...beacon });
    } catch (error) {
      this.#kill(worker);
      throw error;
    }
    return worker;
  }

  async poll(): Promise<Dict[]> {
    const worker = await this.#opened();
    const held = this.#sentPillar === this.pillar() ? undefined : await this.#held();
    return (await this.#ask(worker, 'poll', { held })).events;
  }

  async pause(): Promise<void> {
    if (this.#worker?.isUsable) await this.#ask(this.#worker, 'pause', {});
  }

  async close(): Promise<void> {
    if (this.#worker && this.#isBusy) this.#kill(this.#worker);
    await this.#worker?.stop();
  }
}
