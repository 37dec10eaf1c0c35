import { addMaster, addressOf } from './cluster.ts';
import { Fleet, run, type Host } from './fleet.ts';
import { createLan } from './network.ts';
import { Postgres } from './postgres.ts';

type Lan = Awaited<ReturnType<typeof createLan>>;
type Place = Lan['hosts'][number];

export const LOSSY_NEEDS = ['root', 'namespaces', 'ip', 'nft'];

/** Has `place` drop a percentage of the packets from `source`. */
async function drop(place: Place, source: Place, percent: number) {
  const chain = `ip loss from-${source.port}`;
  const input = `add table ip loss
    add chain ${chain} { type filter hook input priority 0; }
    flush chain ${chain}
    add rule ${chain} ip saddr ${source.address} numgen random mod 100 offset 1 <= ${percent} drop\n`;
  const { code, stderr } = await run([...place.prefix, 'nft', input]);
  if (code !== 0) throw new Error(stderr);
}

/** Masters and minions, each in a network namespace, on links that can lose packets. */
export class LossyFleet {
  readonly masters: Host[];
  readonly #places = new Map<Host, Place>();

  private constructor(
    readonly fleet: Fleet,
    private readonly lan: Lan,
    readonly postgres: Postgres | undefined,
  ) {
    this.masters = [fleet.master];
    this.#places.set(fleet.master, lan.hosts[0]!);
  }

  /** `minions` gives, by id, more words to put before each one's commands. Several masters share PostgreSQL. */
  static async start(
    minions: Record<string, string[]>,
    masters = 1,
    setup: { config?: object; files?: Record<string, string> } = {},
  ) {
    const lan = await createLan(Object.keys(minions).length + masters);
    const postgres = masters > 1 ? await Postgres.start() : undefined;
    const { prefix, address } = lan.hosts[0]!;
    const config = { ...setup.config, interface: address, database_url: postgres?.url };
    const network = new LossyFleet(
      await Fleet.start({}, setup.files, { prefix, config }),
      lan,
      postgres,
    );
    try {
      for (const place of lan.hosts.slice(1, masters)) await network.#addMaster(place);
      await Promise.all(
        Object.entries(minions).map(([id, words], i) => network.#addMinion(id, words, masters + i)),
      );
      return network;
    } catch (error) {
      await network.stop();
      throw error;
    }
  }

  async #addMaster(place: Place) {
    const options = { prefix: place.prefix, config: { interface: place.address } };
    const master = await addMaster(this.fleet, `master-${place.port}`, options);
    this.#places.set(master, place);
    this.masters.push(await master.start());
  }

  async #addMinion(id: string, words: string[], n: number) {
    const place = this.lan.hosts[n]!;
    const master = this.masters.map((_, i, all) => addressOf(all[(n + i) % all.length]!));
    const minion = this.fleet.addMinion(id, {
      prefix: [...place.prefix, ...words],
      config: { master },
    });
    this.#places.set(minion, place);
    await minion.start();
  }

  /** Drops this percentage of the packets from a minion, and of those to it. */
  async lose(id: string, from: number, to = from) {
    const minion = this.#places.get(this.fleet.minion(id))!;
    const masters = this.masters.map((master) => this.#places.get(master)!);
    await Promise.all(
      masters.flatMap((master) => [drop(master, minion, from), drop(minion, master, to)]),
    );
  }

  /** Takes a host's cable out, or puts it back. */
  plug(host: Host, state: 'down' | 'up') {
    this.lan.hub.ip(`link set ${this.#places.get(host)!.port} ${state}`);
  }

  async stop() {
    await this.fleet.stop();
    await this.postgres?.stop();
    this.lan.close();
  }
}
