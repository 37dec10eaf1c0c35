import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Limiter } from '@brine/common/async/limiter.ts';
import { withAnswers } from '@brine/common/config/addresses.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import { equals } from '@brine/common/values/compare.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import type { BeaconService } from '../client/beacon-service.ts';
import { writtenBeacons } from '../define/beacons/written.ts';
import { keepPart, keptPart } from '../functions/schedule/pillar-part.ts';
import { beaconsIn } from '../pillar/beacons.ts';
import type { BeaconsSetup } from './source.ts';
import type { Supervisor } from './supervisor.ts';

const PILLAR_FILE = 'pillar-beacons';

/** A daemon's beacons, from its config and its pillar. Without any, it loads and does nothing. */
export class Beacons {
  /** With `sdb://` addresses as they are written, so that no answer is listed or saved. */
  readonly #local: Dict;
  #ofPillar = new Dict();
  /** The whole pillar, for the tree's own beacons. */
  #pillar: Dict | undefined;
  readonly #saves = new Limiter(1);
  #supervisor: Supervisor | undefined;
  #phase: 'waiting' | 'started' | 'stopped' = 'waiting';

  constructor(private readonly setup: BeaconsSetup) {
    const { config, raw } = setup.minion.loaded;
    this.#local = new Dict(raw.answers ? writtenBeacons(config) : config.beacons);
    try {
      this.#ofPillar = keptPart(config, PILLAR_FILE);
    } catch (error) {
      setup.log.error(`the beacons of pillar must wait for the master: ${messageOf(error)}`);
    }
  }

  async start(): Promise<void> {
    if (this.#phase !== 'waiting') return;
    this.#phase = 'started';
    await this.#apply();
  }

  async stop(): Promise<void> {
    this.#phase = 'stopped';
    await this.#supervisor?.stop();
  }

  /** Takes a pillar that was compiled without fault. */
  async follow(pillar: Dict): Promise<void> {
    const { minion, log } = this.setup;
    const given = pillar.get('beacons') ?? null;
    if (truthy(given) && !(given instanceof Dict))
      warnOnce(log, "pillar's beacons are not run: expected a mapping of beacons by name");
    this.#pillar = pillar;
    const part = beaconsIn(pillar);
    if (!equals(part, this.#ofPillar)) {
      this.#ofPillar = part;
      this.#saves
        .run(() => keepPart(minion.loaded.config, part, PILLAR_FILE))
        .catch((error) => log.error(`the beacons of pillar cannot be kept: ${messageOf(error)}`));
    }
    await Promise.all([this.#apply(), this.#saves.turn()]);
  }

  /** Addresses are looked up only when the daemon starts, so one that was added since stays text. */
  #resolved(): Dict {
    const { answers } = this.setup.minion.loaded.raw;
    const answerTo = (address: string): Value =>
      answers?.has(address) ? (answers.get(address) ?? null) : address;
    return new Dict(
      Array.from(this.#local, ([name, given]) => [name, withAnswers(given, answerTo)] as const),
    );
  }

  async #apply(): Promise<null> {
    if (this.#phase !== 'started') return null;
    const backlog = join(this.setup.minion.loaded.config.data_dir, 'beacon-events');
    const isNeeded = this.#local.size + this.#ofPillar.size > 0 || existsSync(backlog);
    if (!this.#supervisor && !isNeeded) return null;
    const { Supervisor } = await import('./supervisor.ts');
    if (this.#phase !== 'started') return null;
    this.#supervisor ??= new Supervisor(this.setup, backlog, () => this.#pillar);
    await this.#supervisor.set(this.#resolved(), this.#ofPillar);
    return null;
  }

  readonly handlers: Handlers<BeaconService, unknown> = {
    viewBeacons: () => ({ local: this.#local, pillar: this.#ofPillar }),
    changeBeacon: ({ name, value }) => {
      if (value === null) this.#local.delete(name);
      else this.#local.set(name, value);
      return this.#apply();
    },
    resetBeacons: () => {
      this.#local.clear();
      return this.#apply();
    },
  };
}
