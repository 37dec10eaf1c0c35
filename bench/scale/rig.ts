import { sql } from 'kysely';
import { addMaster, addressOf } from '../../test/support/cluster.ts';
import { Fleet, run, type Host } from '../../test/support/fleet.ts';
import { withStore } from '../../test/support/jobs.ts';
import { createDatabase, query } from '../../test/support/postgres.ts';
import { Swarm } from './swarm.ts';
import { cpuMs, mainThreadMs, postgresServerOf, sum } from './usage.ts';

/** No job of the benchmark is given up sooner. */
const JOB_TIMEOUT_S = 600;

const SQLITE_BYTES = sql<{ bytes: number }>`
  select page_count * page_size as bytes from pragma_page_count, pragma_page_size`;
const POSTGRES_BYTES = sql<{ bytes: number }>`select pg_database_size(current_database()) as bytes`;

export interface Layout {
  readonly masters: number;
  /** The URL of a PostgreSQL server to make a scratch database on, or true to start one. */
  readonly postgres?: string | true;
}

/** Seconds by the clock, and of processor time by who spent it. */
export type Cost = Record<'clock' | 'masters' | 'mainThreads' | 'postgres' | 'swarm', number>;

export const mapCost = (figure: (part: keyof Cost) => number): Cost => ({
  clock: figure('clock'),
  masters: figure('masters'),
  mainThreads: figure('mainThreads'),
  postgres: figure('postgres'),
  swarm: figure('swarm'),
});

/** Real masters, a swarm, and the means to measure both. */
export class Rig {
  readonly masters: Host[];
  #swarm: Swarm | undefined;
  #postgresPid: number | undefined;
  /** By the masters' earlier runs. */
  #past = { masters: 0, mainThreads: 0 };

  private constructor(
    readonly fleet: Fleet,
    private readonly masterCount: number,
    private readonly database?: { readonly url: string; stop(): Promise<void> },
  ) {
    this.masters = [fleet.master];
  }

  static async create({ masters, postgres }: Layout): Promise<Rig> {
    if (typeof postgres === 'string') process.env.TEST_DATABASE_URL = postgres;
    const database = postgres ? await createDatabase() : undefined;
    const config = { timeout: JOB_TIMEOUT_S, database_url: database?.url };
    return new Rig(await Fleet.create({ config }), masters, database);
  }

  async start(): Promise<void> {
    await this.fleet.master.start();
    if (this.database) {
      const backends = await query(this.database.url, 'select pid from pg_stat_activity');
      this.#postgresPid = backends.map(({ pid }) => postgresServerOf(pid)).find(Boolean);
    }
    while (this.masters.length < this.masterCount) {
      const master = await addMaster(this.fleet, `master${this.masters.length + 1}`);
      this.masters.push(await master.start());
    }
  }

  get swarm(): Swarm {
    if (!this.#swarm) throw new Error('there is no swarm yet');
    return this.#swarm;
  }

  release(size: number): Swarm {
    const masters = this.masters.map(addressOf);
    this.#swarm = new Swarm(size, { configDir: this.fleet.addMinion('swarm').etc, masters });
    return this.#swarm;
  }

  /** One of the figures of `usage.ts`, for all the masters together. */
  total(figure: (pid: number) => number): number {
    return sum(this.masters.map(({ pid }) => figure(pid)));
  }

  #spent(): Cost {
    return {
      clock: performance.now() / 1000,
      masters: this.#past.masters + this.total(cpuMs) / 1000,
      mainThreads: this.#past.mainThreads + this.total(mainThreadMs) / 1000,
      postgres: this.#postgresPid ? cpuMs(this.#postgresPid) / 1000 : 0,
      swarm: sum(this.#swarm?.pids.map(cpuMs) ?? []) / 1000,
    };
  }

  async measure(work: () => Promise<unknown>): Promise<Cost> {
    const before = this.#spent();
    await work();
    const after = this.#spent();
    return mapCost((part) => after[part] - before[part]);
  }

  async restartMasters(): Promise<void> {
    this.#past = this.#spent();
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
      const { rows } = await (this.database ? POSTGRES_BYTES : SQLITE_BYTES).execute(db);
      return Number(rows[0]?.bytes);
    });
  }

  async stop(): Promise<void> {
    await this.#swarm?.stop();
    await this.fleet.stop();
    await this.database?.stop();
  }
}
