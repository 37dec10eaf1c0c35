import { sql } from 'kysely';
import { Fleet, run, type Host } from '../../test/support/fleet.ts';
import { withStore } from '../../test/support/jobs.ts';
import { Swarm } from './swarm.ts';
import { cpuMs, mainThreadMs, peakMb, sum } from './usage.ts';

/** No job of the benchmark is given up sooner. */
const JOB_TIMEOUT_S = 600;

export interface Cost {
  readonly seconds: number;
  /** Processor time in ms: of the masters, of their main threads alone, and of the swarm. */
  readonly master: number;
  readonly mainThread: number;
  readonly swarm: number;
}

/** Real masters, a swarm, and the means to measure both. */
export class Rig {
  #swarm: Swarm | undefined;
  /** Of the masters' earlier runs. */
  #past = { master: 0, mainThread: 0, peakMb: 0 };

  private constructor(
    readonly fleet: Fleet,
    readonly masters: readonly Host[],
  ) {}

  static async start(): Promise<Rig> {
    const fleet = await Fleet.start({}, {}, { config: { timeout: JOB_TIMEOUT_S } });
    return new Rig(fleet, [fleet.master]);
  }

  get swarm(): Swarm {
    if (!this.#swarm) throw new Error('there is no swarm yet');
    return this.#swarm;
  }

  release(size: number): Swarm {
    const masters = this.masters.map(
      ({ options }) => `127.0.0.1:${Number(options.config?.ret_port)}`,
    );
    this.#swarm = new Swarm(size, { configDir: this.fleet.addMinion('swarm').etc, masters });
    return this.#swarm;
  }

  /** One of the figures of `usage.ts`, for all the masters together. */
  total(figure: (pid: number) => number): number {
    return sum(this.masters.map(({ pid }) => figure(pid)));
  }

  /** The most memory that any master has had. */
  get peakMb(): number {
    return Math.max(this.#past.peakMb, ...this.masters.map(({ pid }) => peakMb(pid)));
  }

  #spent(): Cost {
    return {
      seconds: performance.now() / 1000,
      master: this.#past.master + this.total(cpuMs),
      mainThread: this.#past.mainThread + this.total(mainThreadMs),
      swarm: sum(this.#swarm?.pids.map(cpuMs) ?? []),
    };
  }

  async measure(work: () => Promise<unknown>): Promise<Cost> {
    const before = this.#spent();
    await work();
    const after = this.#spent();
    return {
      seconds: after.seconds - before.seconds,
      master: after.master - before.master,
      mainThread: after.mainThread - before.mainThread,
      swarm: after.swarm - before.swarm,
    };
  }

  async restartMasters(): Promise<void> {
    this.#past = { ...this.#spent(), peakMb: this.peakMb };
    await Promise.all(this.masters.map((master) => master.stop().then(() => master.start())));
  }

  /** Runs `brine`, and fails unless it printed True for exactly `expected` minions. Gives the jid. */
  async job(expected: number, ...args: string[]): Promise<string> {
    const command = this.fleet.master.command('brine', '--show-jid', ...args);
    const { code, stdout, stderr } = await run(command);
    const answered = new Set(stdout.match(/^\w+(?=:\n {4}True$)/gm)).size;
    const jid = /^jid: (\d+)$/m.exec(stdout + stderr)?.[1];
    if (code === 0 && jid && answered === expected) return jid;
    const others = stdout.replace(/^\w+:\n {4}True\n/gm, '').slice(0, 500);
    throw new Error(
      `brine ${args.join(' ')}: ${answered} of ${expected} said True\n${others}${stderr}`,
    );
  }

  /** How many returns of these jobs the store holds, as another process reads it. */
  storedReturns(jids: readonly string[]): Promise<number> {
    return withStore(this.fleet, async (db) => {
      const { count } = await db
        .selectFrom('deliveries')
        .select((row) => row.fn.count('value').as('count'))
        .where('jid', 'in', jids)
        .where('status', '=', 'returned')
        .executeTakeFirstOrThrow();
      return Number(count);
    });
  }

  storeBytes(): Promise<number> {
    return withStore(this.fleet, async (db) => {
      const { rows } = await sql<{ bytes: number }>`
        select page_count * page_size as bytes from pragma_page_count, pragma_page_size
      `.execute(db);
      return Number(rows[0]?.bytes);
    });
  }

  async stop(): Promise<void> {
    await this.#swarm?.stop();
    await this.fleet.stop();
  }
}
