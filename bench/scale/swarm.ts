import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { setTimeout as wait } from 'node:timers/promises';
import type { Census, Orders } from './hive.ts';

/** A minion takes four descriptors, and more as it reconnects. This suits a limit of 20,000. */
const MINIONS_PER_HIVE = 2500;
/** A master takes 2,000 new keys at once and then 200 a second, and has the others wait. */
const KEYS_AT_ONCE = 2000;
const KEYS_PER_SECOND = 200;
const CENSUS_MS = 200;

/** Simulated minions, in processes apart from the master's and the benchmark's. */
export class Swarm {
  /** In memory, as each minion syncs the file that pins its master. */
  readonly #keysDir = mkdtempSync('/dev/shm/brine-swarm-');
  readonly #hives: ChildProcess[] = [];
  readonly #lost: Promise<never>;

  constructor(
    readonly size: number,
    where: Pick<Orders, 'configDir' | 'masters'>,
  ) {
    const seconds = Math.max(1, (size - KEYS_AT_ONCE) / KEYS_PER_SECOND);
    // The first minion is alone, so that its answers wait for no other's, as on a host of its own.
    for (let first = 0, count = 1; first < size; first += count) {
      if (first > 0) count = Math.min(MINIONS_PER_HIVE, size - first);
      const share = { first, count, startsPerSecond: count / seconds };
      const orders: Orders = { ...where, ...share, keysDir: this.#keysDir };
      this.#hives.push(fork(__filename, ['--hive', JSON.stringify(orders)]));
    }
    this.#lost = Promise.race(this.#hives.map((hive) => once(hive, 'exit'))).then(() => {
      throw new Error('a process of the swarm has ended');
    });
    this.#lost.catch(() => {});
  }

  get pids(): number[] {
    return this.#hives.flatMap(({ pid }) => pid ?? []);
  }

  async census(): Promise<Census> {
    const answers = this.#hives.map(async (hive): Promise<Census> => {
      hive.send('census');
      return (await once(hive, 'message'))[0];
    });
    return (await Promise.race([this.#lost, Promise.all(answers)])).reduce((a, b) => ({
      ready: a.ready + b.ready,
      losses: a.losses + b.losses,
    }));
  }

  /** Waits until every minion is ready, and they have lost at least `losses` connections in all. */
  async allReady(withinMs: number, losses = 0): Promise<void> {
    for (const end = performance.now() + withinMs; ; await wait(CENSUS_MS)) {
      const now = await this.census();
      if (now.ready === this.size && now.losses >= losses) return;
      if (performance.now() > end)
        throw new Error(`only ${now.ready} of ${this.size} were ready in ${withinMs / 1000} s`);
    }
  }

  async stop(): Promise<void> {
    const living = this.#hives.filter((hive) => hive.kill('SIGKILL'));
    await Promise.all(living.map((hive) => once(hive, 'exit')));
    rmSync(this.#keysDir, { recursive: true });
  }
}
