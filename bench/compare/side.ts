// One side of the comparison, Brine or Salt. They take the same config and the same arguments.
import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, program, until } from '../../test/support/fleet.ts';
import { parseAnswer } from './answers.ts';
import { Daemon, timed } from './processes.ts';

const START_MS = 180_000;
const WAIT_S = '120';

/** What follows `brine` or `salt` in a program's name. */
type Suffix = '' | '-call' | '-master' | '-minion';

export interface Installation {
  readonly name: 'Brine' | 'Salt';
  program(suffix: Suffix): string[];
  /** What it needs beyond the config of both. */
  readonly config: object;
}

export const brine: Installation = {
  name: 'Brine',
  program: (suffix) => program(`brine${suffix}`),
  config: {},
};

export const saltIn = (folder: string): Installation => ({
  name: 'Salt',
  program: (suffix) => [join(folder, `salt${suffix}`)],
  config: { user: userInfo().username },
});

export interface Trees {
  readonly states: string;
  readonly pillar: string;
}

export interface Daemons {
  readonly master: Daemon;
  readonly minions: readonly Daemon[];
}

const rootsOf = ({ states, pillar }: Trees): object => ({
  file_roots: { base: [states] },
  pillar_roots: { base: [pillar] },
});

/** Without a name server, looking up that grain would take longer than all the work. */
const minionKeys = (id: string): object => ({ id, enable_fqdns_grains: false });

export class Side {
  readonly #folder: string;

  constructor(
    readonly installation: Installation,
    scratch: string,
  ) {
    this.#folder = join(scratch, `${installation.name}-hosts`);
  }

  #command(suffix: Suffix, host: string): string[] {
    return [...this.installation.program(suffix), '-c', join(this.#folder, host, 'etc')];
  }

  #configure(host: string, role: 'master' | 'minion', keys: object): void {
    const root_dir = join(this.#folder, host);
    mkdirSync(join(root_dir, 'etc'), { recursive: true });
    const config = { root_dir, ...this.installation.config, ...keys };
    writeFileSync(join(root_dir, 'etc', role), JSON.stringify(config));
  }

  #start(host: string, role: 'master' | 'minion', keys: object): Daemon {
    this.#configure(host, role, keys);
    return new Daemon(this.#command(`-${role}`, host), join(this.#folder, host, 'output'));
  }

  /** Sets up a host with no master, and gives the command that runs a function there. */
  masterless(id: string, trees: Trees): string[] {
    this.#configure(id, 'minion', { ...minionKeys(id), ...rootsOf(trees) });
    return [...this.#command('-call', id), '--local', '--out=json'];
  }

  /** The command that runs a function on every minion. */
  everyMinion(timeout = WAIT_S): string[] {
    return [...this.#command('', 'master'), '--out=json', '-t', timeout, '*'];
  }

  async #answering(): Promise<number> {
    const { stdout, failure } = await timed([...this.everyMinion('5'), 'test.ping']);
    return failure ? 0 : Object.values(parseAnswer(stdout)).filter((it) => it === true).length;
  }

  /** Starts a master and these minions, and waits until all answer. */
  async startFleet(ids: readonly string[], trees: Trees): Promise<Daemons> {
    const ports = { ret_port: await freePort(), publish_port: await freePort() };
    const listening = { interface: '127.0.0.1', auto_accept: true, ...ports };
    const master = this.#start('master', 'master', { ...listening, ...rootsOf(trees) });
    const link = { master: '127.0.0.1', master_port: ports.ret_port };
    const minions = ids.map((id) => this.#start(id, 'minion', { ...minionKeys(id), ...link }));
    const allAnswer = async (): Promise<boolean> => {
      for (const daemon of [master, ...minions]) daemon.livePid();
      return (await this.#answering()) === ids.length;
    };
    await until(`${this.installation.name}'s minions answer`, allAnswer, START_MS);
    return { master, minions };
  }
}
