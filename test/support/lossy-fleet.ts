import { Fleet, run } from './fleet.ts';
import { createLan } from './network.ts';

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

/** A master and minions, each in a network namespace, on links that can lose packets. */
export class LossyFleet {
  private constructor(
    readonly fleet: Fleet,
    private readonly lan: Lan,
    private readonly ids: string[],
  ) {}

  /** `minions` gives, by id, more words to put before each one's commands. */
  static async start(minions: Record<string, string[]>) {
    const ids = Object.keys(minions);
    const lan = await createLan(ids.length + 1);
    const { prefix, address } = lan.hosts[0]!;
    const options = ids.map((id, i) => {
      const own = [...lan.hosts[i + 1]!.prefix, ...minions[id]!];
      return [id, { prefix: own, config: { master: address } }];
    });
    const master = { prefix, config: { interface: address } };
    return new LossyFleet(await Fleet.start(Object.fromEntries(options), {}, master), lan, ids);
  }

  /** Drops this percentage of the packets from a minion, and of those to it. */
  async lose(id: string, from: number, to = from) {
    const [master, minion] = [this.lan.hosts[0]!, this.lan.hosts[this.ids.indexOf(id) + 1]!];
    await Promise.all([drop(master, minion, from), drop(minion, master, to)]);
  }

  async stop() {
    await this.fleet.stop();
    this.lan.close();
  }
}
