// One process of the swarm. It takes orders from its parent, and ends with it.
import { constants, setPriority } from 'node:os';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import { context } from 'zeromq';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { createGrains } from '@brine/minion/context/grains.ts';
import { grainsOf, idOf } from './identities.ts';
import { SimulatedMinion } from './simulated-minion.ts';

/** A connection is a socket and two for its monitor, and those of the last close a moment later. */
const SOCKETS_PER_MINION = 6;

/** New minions come as machines are set up, and not all in one moment. */
const MAX_JOINING = 50;

export interface Orders {
  readonly configDir: string;
  readonly keysDir: string;
  /** Each master's `host:port`. */
  readonly masters: string[];
  readonly first: number;
  readonly count: number;
  readonly startsPerSecond: number;
}

export interface Census {
  readonly ready: number;
  readonly losses: number;
}

async function populate(minions: SimulatedMinion[], orders: Orders): Promise<void> {
  const { configDir, keysDir, masters, first, count, startsPerSecond } = orders;
  context.maxSockets = count * SOCKETS_PER_MINION;
  const loaded = loadMinionConfig(configDir);
  const setup = { id: idOf(first), loaded, log: terminalLog(), announce: async () => {} };
  const real = await createGrains(setup).current();
  const began = performance.now();
  for (let n = first; n < first + count; n += 1) {
    const turn = n % masters.length;
    const master = [...masters.slice(turn), ...masters.slice(0, turn)];
    const config = { ...loaded.config, master, pki_dir: join(keysDir, idOf(n)) };
    const minion = new SimulatedMinion(idOf(n), config, grainsOf(n, real));
    void minion.stayConnected();
    while (minions.at(-MAX_JOINING)?.ready === false) await wait(20);
    await wait(
      Math.max(0, began + (minions.push(minion) * 1000) / startsPerSecond - performance.now()),
    );
  }
}

/** Starts the minions, and answers each message with a census. */
export function runHive(orders: Orders): void {
  const minions: SimulatedMinion[] = [];
  // While a master is down, stack traces would be most of the swarm's work.
  Error.stackTraceLimit = 0;
  // Real minions take none of their master's processor, so a crowd has only what the master leaves.
  if (orders.count > 1) setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  process.on('message', () => {
    const ready = minions.filter((minion) => minion.ready).length;
    const losses = minions.reduce((sum, minion) => sum + minion.losses, 0);
    process.send?.({ ready, losses } satisfies Census);
  });
  void populate(minions, orders);
}
