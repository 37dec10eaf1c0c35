import { setTimeout as wait } from 'node:timers/promises';
import { Limiter } from '@brine/common/async/limiter.ts';
import { isBeaconLeftToSalt } from '@brine/common/daemon/beside-salt.ts';
import { messageOf, stackOf } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { equals } from '@brine/common/values/compare.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import {
  ENABLED,
  entriesOf,
  flattened,
  isEnabled,
  readEntry,
  without,
} from '../define/beacons/entry.ts';
import type { BeaconEntry } from '../define/beacons/entry.ts';
import { checkBuiltIn, strayOptions } from '../define/beacons/faults.ts';
import { isBuiltInBeacon } from '../define/beacons/options.ts';
import { currentFolder, installedExtensions } from '../sync/installed.ts';
import { openBuiltIn } from './built-in/index.ts';
import { lastingContext, type LastingContext } from './lasting-context.ts';
import { Loop } from './loop.ts';
import { Outbox } from './outbox.ts';
import type { BeaconsSetup } from './source.ts';
import { StateRuns } from './state-runs.ts';
import { WorkerSource } from './worker-source.ts';

/** How long a change waits for its beacons to watch, and a stop for them to close. */
const SETTLE_MS = 3000;
const SYNC_CHECK_MS = 1000;
const SALT_CHECK_MS = 5000;

/** These call the execution module of their own name, which a tree may override. */
const CALL_FUNCTIONS = ['service', 'pkg', 'status'];

interface Running {
  /** All that it was started from. A beacon keeps what it remembers until this changes. */
  readonly origin: Value;
  readonly loop?: Loop;
}

/** Keeps one loop running for each beacon that is enabled. */
export class Supervisor {
  readonly #outbox: Outbox;
  readonly #running = new Map<string, Running>();
  readonly #changes = new Limiter(1);
  #local = new Dict();
  #ofPillar = new Dict();
  /** What the beacons that run in the daemon share. It loads none of the tree's code. */
  #shared: LastingContext | undefined;
  #synced = '';
  #syncTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly setup: BeaconsSetup,
    backlog: string,
    private readonly pillar: () => Dict | undefined,
  ) {
    this.#outbox = new Outbox(setup, backlog);
  }

  /** The config wins where both have a name. */
  async set(local: Dict, ofPillar: Dict): Promise<void> {
    [this.#local, this.#ofPillar] = [local, ofPillar];
    await this.#changes.run(() => this.#reconcile());
  }

  async stop(): Promise<void> {
    await this.set(new Dict(), new Dict());
    await this.#outbox.stop();
  }

  /** Changes with each sync that brings or removes a module which a beacon may use. */
  #syncedFolders(): string {
    const { config } = this.setup.minion.loaded;
    return [currentFolder(config, 'beacons'), currentFolder(config, 'modules')].join();
  }

  #followSync(): void {
    const check = async (): Promise<void> => {
      if (this.#syncedFolders() !== this.#synced) await this.#reconcile();
    };
    this.#changes.run(check).catch((error) => warnOnce(this.setup.log, stackOf(error)));
  }

  /** `status.diskusage` blocks on a dead file server. */
  #needsWorker({ module, options }: BeaconEntry): boolean {
    const { minion } = this.setup;
    const ofTree = installedExtensions(minion.loaded.config, 'beacons');
    if (ofTree.some(({ modules }) => modules.includes(module))) return true;
    if (module === 'status' && options.has('diskusage')) return true;
    return CALL_FUNCTIONS.includes(module) && minion.mayExtend(`${module}.any`);
  }

  #originOf(name: string, given: Value): Value {
    let isBuiltIn = false;
    try {
      const entry = readEntry(name, given);
      isBuiltIn = isBuiltInBeacon(entry.module) && !this.#needsWorker(entry);
    } catch {
      // `#start` says what is wrong.
    }
    const items = Array.isArray(given) ? without(given, ENABLED) : given;
    return [items, isBuiltIn ? null : this.#synced];
  }

  /** A beacon that was added or changed through Brine is in none of Salt's files. */
  #isLeftToSalt(name: string): boolean {
    const { minion, log } = this.setup;
    const [now, written] = [this.#local.get(name), minion.loaded.config.beacons.get(name) ?? null];
    if (now !== undefined && !equals(without(now, ENABLED), without(written, ENABLED)))
      return false;
    return isBeaconLeftToSalt(minion.loaded, { name, fromPillar: now === undefined }, log);
  }

  async #start(name: string, given: Value): Promise<Loop> {
    const { minion, jobs, log } = this.setup;
    const { loop_interval, beacon_timeout } = minion.loaded.config;
    const entry = readEntry(name, given);
    const { module, options } = entry;
    this.#shared ??= await lastingContext(minion, {
      commandLimits: this.setup.commandLimits(true),
    });
    const { context: whole } = this.#shared;
    const context = { ...whole, functions: whole.functions.builtIn };
    const inWorker = this.#needsWorker(entry);
    if (!inWorker) {
      await checkBuiltIn(context, entry);
      for (const stray of strayOptions(entry)) warnOnce(log, stray);
    }
    let salt = { runsIt: false, checkedAt: -Infinity };
    return new Loop({
      entry,
      log,
      outbox: this.#outbox,
      tickMs: loop_interval * 1000,
      timeoutMs: inWorker ? undefined : beacon_timeout * 1000,
      open: (trouble) =>
        !inWorker && isBuiltInBeacon(module)
          ? openBuiltIn(module, options, context, trouble)
          : new WorkerSource(this.setup, entry, this.pillar),
      followStateRuns: () => new StateRuns(context, jobs),
      isLeftToSalt: () => {
        if (performance.now() - salt.checkedAt >= SALT_CHECK_MS)
          salt = { runsIt: this.#isLeftToSalt(name), checkedAt: performance.now() };
        return salt.runsIt;
      },
    });
  }

  async #reconcile(): Promise<void> {
    this.#synced = this.#syncedFolders();
    const all = new Dict([...this.#ofPillar, ...this.#local]);
    const wanted = (isEnabled(all) ? entriesOf(all) : [])
      .filter(([, given]) => isEnabled(flattened(given)))
      .map(([name, given]) => ({ name, given, origin: this.#originOf(name, given) }));
    const origins = new Map(wanted.map(({ name, origin }) => [name, origin]));
    const settling: Promise<void>[] = [];
    for (const [name, { origin, loop }] of this.#running) {
      if (equals(origin, origins.get(name) ?? null)) continue;
      this.#running.delete(name);
      if (loop) settling.push(loop.stop());
    }
    for (const { name, given, origin } of wanted) {
      if (this.#running.has(name)) continue;
      const loop = await this.#start(name, given).catch((error): undefined => {
        this.setup.log.error(`the beacon ${name} is not run: ${messageOf(error)}`);
      });
      this.#running.set(name, { origin, loop });
      if (loop) settling.push(loop.opened);
    }
    await Promise.race([Promise.all(settling), wait(SETTLE_MS, null, { ref: false })]);
    if (this.#running.size > 0) {
      this.#syncTimer ??= setInterval(() => this.#followSync(), SYNC_CHECK_MS);
      return;
    }
    clearInterval(this.#syncTimer);
    await this.#shared?.end();
    [this.#syncTimer, this.#shared] = [undefined, undefined];
  }
}
