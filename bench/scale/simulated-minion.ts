import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as wait } from 'node:timers/promises';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { jobSpec, type Return } from '@brine/common/protocol/job.ts';
import { generatePair } from '@brine/common/protocol/signing.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { Connection, JobMessage } from '@brine/minion/link/connection.ts';
import { MasterLink, pauseAfter } from '@brine/minion/link/master-link.ts';

/** As in the daemon. */
const ACKNOWLEDGE_MS = 50;
const RETRY_MS = 1000;

/** The minions of one process get the same job together, so it is read once. */
let lastJob = { jid: '', fun: '' };

function functionOf({ jid, spec }: JobMessage): string {
  if (jid !== lastJob.jid)
    lastJob = { jid, fun: conform(jobSpec, decode(spec)).calls[0]?.fun ?? '' };
  return lastJob.fun;
}

const PONG = { value: encode(true), retcode: 0, success: true };

const silence = logTo('silent', () => {});

let lastInLine = Promise.resolve();

/**
 * One try begins in each turn of the event loop. Thousands in one turn would keep this process from
 * its sockets until they had all timed out, which no minion on its own host would suffer.
 */
class CrowdedLink extends MasterLink {
  override async connect(waitMs?: number): Promise<Connection> {
    await (lastInLine = lastInLine.then(() => nextTurn()));
    return super.connect(waitMs);
  }
}

/** The link would make the keys itself, but under a lock that costs a process. */
function writeKeys(folder: string): void {
  const keys = { format: 1, signing: generatePair('ed25519'), curve: generatePair('x25519') };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'minion.key'), JSON.stringify(keys));
}

/**
 * A minion as its master sees one: the daemon's own link, with its keys, socket, beats and back-off.
 * It has no journal, and knows only `test.ping` and `saltutil.refresh_pillar`.
 */
export class SimulatedMinion {
  /** Whether the master has taken it as ready for jobs, on the connection that it has now. */
  ready = false;
  /** How many connections it has lost. */
  losses = 0;
  readonly #link: MasterLink;
  readonly #grains: Uint8Array;
  readonly #held = new Set<string>();

  constructor(
    private readonly id: string,
    config: MinionConfig,
    grains: Dict,
  ) {
    writeKeys(config.pki_dir);
    this.#grains = encode(grains);
    const onJob = (job: JobMessage): void => void this.#take(job);
    this.#link = new CrowdedLink({ id, role: 'daemon', config, journal: id, log: silence, onJob });
  }

  async stayConnected(): Promise<never> {
    for (let first = true; ; first = false) {
      const connection = await this.#link.connected();
      if (first) await this.#fetchPillar().catch(() => {});
      await connection.ask('ready', { grains: this.#grains, jids: [...this.#held] }).then(
        () => (this.ready = true),
        () => connection.close(),
      );
      await connection.ended;
      this.ready = false;
      this.losses += 1;
      await wait(pauseAfter(0));
    }
  }

  /** Gives the pillar still encoded: to decode it is work for the minion's own processor. */
  async #fetchPillar(): Promise<Buffer> {
    const request = { saltenv: null, pillarenv: null, override: null, standard: true };
    const { data, errors } = await this.#link.ask('pillar', { ...request, grains: this.#grains });
    if (errors.length > 0) throw new Error(errors.join('\n'));
    return Buffer.from(data.buffer, data.byteOffset, data.length);
  }

  async #run(jid: string, fun: string): Promise<Pick<Return, 'value' | 'retcode' | 'success'>> {
    const acknowledge = (): void =>
      void this.#link.current?.ask('started', { jid }).catch(() => {});
    const timer = setTimeout(acknowledge, ACKNOWLEDGE_MS);
    try {
      if (fun !== 'saltutil.refresh_pillar') throw new Error(`a simulated minion has no ${fun}`);
      // The workload's host names hold the id, so this is false for a stale pillar or another's.
      const isOwn = (await this.#fetchPillar()).includes(`.${this.id}.example.com`);
      return { ...PONG, value: encode(isOwn) };
    } catch (error) {
      return { value: encode(messageOf(error)), retcode: 1, success: false };
    } finally {
      clearTimeout(timer);
    }
  }

  async #take(job: JobMessage): Promise<void> {
    const [{ jid }, fun] = [job, functionOf(job)];
    if (this.#held.has(jid)) return;
    this.#held.add(jid);
    const outcome = fun === 'test.ping' ? PONG : await this.#run(jid, fun);
    const returned = { ...outcome, jid, out: 'nested', interrupted: false } as const;
    while ((await this.#link.ask('return', returned).catch(messageOf)) !== null)
      await wait(RETRY_MS);
    this.#held.delete(jid);
  }
}
