import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { Fleet, freePort, run, type Host, type HostOptions } from './fleet.ts';
import { Postgres } from './postgres.ts';

export const keyFileOf = (master: Host) => join(master.root, 'var/lib/brine/master/pki/master.key');

/** `host:port`, as a minion's config names a master. */
export const addressOf = ({ options: { config } }: Host) =>
  `${String(config!.interface)}:${String(config!.ret_port)}`;

/** Writes the config of one more master, with the first one's settings and key. */
export async function addMaster(fleet: Fleet, name: string, { config, prefix }: HostOptions = {}) {
  const { root_dir: _, ...shared } = fleet.master.options.config!;
  const ports = { ret_port: await freePort(), publish_port: await freePort() };
  const master = fleet.addHost('master', name, {
    config: { ...shared, ...ports, ...config },
    prefix,
  });
  cpSync(keyFileOf(fleet.master), keyFileOf(master));
  return master;
}

/** Two masters on a PostgreSQL server of their own. `fleet.brine` and its kin use the first. */
export class Cluster {
  private constructor(
    readonly postgres: Postgres,
    readonly fleet: Fleet,
    readonly masters: readonly [Host, Host],
  ) {}

  /** `minions` gives, by id, the master that each tries first. It needs `POSTGRES_NEEDS`. */
  static async start(
    minions: Record<string, 0 | 1>,
    files: Record<string, string> = {},
    config: HostOptions['config'] = {},
  ) {
    const postgres = await Postgres.start();
    const fleet = await Fleet.start({}, files, {
      config: { ...config, database_url: postgres.url },
    });
    const cluster = new Cluster(postgres, fleet, [fleet.master, await addMaster(fleet, 'master2')]);
    try {
      await cluster.masters[1].start();
      await Promise.all(Object.entries(minions).map(([id, n]) => cluster.addMinion(id, n).start()));
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  addMinion(id: string, first: 0 | 1, config: HostOptions['config'] = {}, folder = id) {
    const master = [first, 1 - first].map((n) => addressOf(this.masters[n]!));
    return this.fleet.addMinion(id, { config: { master, ...config } }, folder);
  }

  /** Runs `brine`, `brine-run` or `brine-key` on one of the masters, with `--out=json`. */
  on(n: 0 | 1, name: string, ...args: string[]) {
    return run(this.masters[n].command(name, '--out=json', ...args));
  }

  async stop() {
    await this.fleet.stop();
    await this.postgres.stop();
  }
}
