import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const checkout = fileURLToPath(new URL('../..', import.meta.url));

/** The argv that runs one of the built programs. */
export const program = (name: string) => [process.execPath, join(checkout, 'dist', `${name}.cjs`)];

/** Polls until `probe` gives something true, and gives that. */
export async function until<T>(what: string, probe: () => T | Promise<T>, ms = 60_000) {
  for (const end = Date.now() + ms; Date.now() < end; await wait(50)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`gave up waiting until ${what}`);
}

/** Below the range that the kernel hands out, so that no client takes it while a master restarts. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(10_000 + Math.floor(Math.random() * 22_000), '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return freePort();
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export interface StartOptions {
  input?: string;
  env?: Record<string, string | undefined>;
  cwd?: string;
}

/** Starts a process. `done` gives what it printed; `json` parses its stdout. */
export function start([command, ...args]: string[], { input = '', env, cwd }: StartOptions = {}) {
  // Node 20 reads every certificate at start-up when NODE_EXTRA_CA_CERTS is set.
  const child = spawn(command!, args, {
    cwd,
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env },
  });
  const seen = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (seen.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (seen.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  const done = once(child, 'close').then(([code, signal]) => ({
    ...seen,
    code: (code ?? signal) as number | string,
    json() {
      try {
        return JSON.parse(seen.stdout);
      } catch {
        throw new Error(`exit ${code}, and no JSON in:\n${seen.stdout}${seen.stderr}`);
      }
    },
  }));
  return { child, seen, done };
}

export const run = (argv: string[], options?: StartOptions) => start(argv, options).done;

export interface HostOptions {
  /** Config keys over the defaults. `@ROOT@` is the fleet's folder. */
  config?: Record<string, unknown>;
  /** Words before each command, such as `nsenter …`. They must exec it. */
  prefix?: string[];
}

/** A master or a minion: its config folder, and its daemon when that is running. */
export class Host {
  readonly etc: string;
  #daemon?: ReturnType<typeof start>;
  #earlierLog = '';

  constructor(
    readonly fleet: Fleet,
    readonly role: 'master' | 'minion',
    readonly root: string,
    readonly options: HostOptions,
  ) {
    this.etc = join(root, 'etc');
    this.configure({});
  }

  /** Changes the config file. A running daemon keeps what it read. */
  configure(keys: Record<string, unknown>) {
    this.options.config = { root_dir: this.root, ...this.options.config, ...keys };
    const lines = Object.entries(this.options.config)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
    mkdirSync(this.etc, { recursive: true });
    writeFileSync(join(this.etc, this.role), lines.join('').replaceAll('@ROOT@', this.fleet.root));
  }

  command(name: string, ...args: string[]) {
    return [...(this.options.prefix ?? []), ...program(name), '-c', this.etc, ...args];
  }

  /** `brine-call --out=json …` on this minion. */
  call(...args: string[]) {
    return run(this.command('brine-call', '--out=json', ...args));
  }

  get pid() {
    return this.#daemon!.child.pid!;
  }

  /** What its daemons have logged, through restarts. */
  get log() {
    return this.#earlierLog + (this.#daemon?.seen.stderr ?? '');
  }

  /** Waits for the daemon that is now running to log something. */
  async logged(text: string | RegExp) {
    const { seen, child } = this.#daemon!;
    await until(`the log has ${text}`, () => {
      if (typeof text === 'string' ? seen.stderr.includes(text) : text.test(seen.stderr))
        return true;
      if (child.exitCode !== null) throw new Error('it exited');
      return false;
    }).catch((error) => {
      throw new Error(`${error.message}:\n${seen.stderr}`);
    });
  }

  /** Starts the daemon, without waiting. */
  launch(...args: string[]) {
    this.#earlierLog = this.log;
    this.#daemon = start(this.command(`brine-${this.role}`, ...args));
    return this;
  }

  /** Starts the daemon, and waits until it listens or is connected. */
  async start(...args: string[]) {
    await this.launch(...args).logged(
      this.role === 'master' ? 'listening on' : 'connected to the master',
    );
    return this;
  }

  signal(name: NodeJS.Signals) {
    this.#daemon?.child.kill(name);
  }

  /** Gives the daemon's exit code, or the signal that ended it. */
  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.signal(signal);
    return (await this.#daemon?.done)?.code;
  }
}

/** A real master and minions in a scratch folder, whose trees are `salt/` and `pillar/` in it. */
export class Fleet {
  readonly root = mkdtempSync(join(tmpdir(), 'brine-'));
  readonly hosts: Host[] = [];
  readonly master: Host;
  #database?: { stop(): Promise<void> };

  private constructor(
    readonly ports: { ret_port: number; publish_port: number },
    { config, prefix }: HostOptions,
  ) {
    const roots = {
      file_roots: { base: ['@ROOT@/salt'] },
      pillar_roots: { base: ['@ROOT@/pillar'] },
    };
    const standard = { interface: '127.0.0.1', auto_accept: true, timeout: 30, ...ports, ...roots };
    this.master = this.addHost('master', 'master', { config: { ...standard, ...config }, prefix });
  }

  /** Writes the master's config, and starts nothing. Keys are accepted unless `auto_accept` is off. */
  static async create(options: HostOptions = {}) {
    const ports = { ret_port: await freePort(), publish_port: await freePort() };
    if (process.env.TEST_STORE !== 'postgres' || 'database_url' in (options.config ?? {}))
      return new Fleet(ports, options);
    const database = await (await import('./postgres.ts')).createDatabase();
    const fleet = new Fleet(ports, {
      ...options,
      config: { ...options.config, database_url: database.url },
    });
    fleet.#database = database;
    return fleet;
  }

  /** Starts a master and minions on these files, and waits until all are connected. */
  static async start(
    minions: Record<string, HostOptions>,
    files: Record<string, string> = {},
    master?: HostOptions,
  ) {
    const fleet = await Fleet.create(master);
    try {
      fleet.write(files);
      await fleet.master.start();
      await Promise.all(
        Object.entries(minions).map(([id, options]) => fleet.addMinion(id, options).start()),
      );
      return fleet;
    } catch (error) {
      await fleet.stop();
      throw error;
    }
  }

  addHost(role: 'master' | 'minion', folder: string, options: HostOptions) {
    const host = new Host(this, role, join(this.root, folder), options);
    this.hosts.push(host);
    return host;
  }

  /** Writes a minion's config, and starts nothing. */
  addMinion(id: string, { config, prefix }: HostOptions = {}, folder = id) {
    const standard = {
      id,
      master: '127.0.0.1',
      master_port: this.ports.ret_port,
      enable_fqdns_grains: false,
    };
    return this.addHost('minion', folder, { config: { ...standard, ...config }, prefix });
  }

  minion(folder: string) {
    return this.hosts.find((host) => host.root === join(this.root, folder))!;
  }

  /** Writes files under the fleet's folder. One that starts with `#!/` is executable. */
  write(files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) {
      const path = join(this.root, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text.replaceAll('@ROOT@', this.root), {
        mode: text.startsWith('#!/') ? 0o755 : 0o644,
      });
    }
  }

  brine(...args: string[]) {
    return run(this.master.command('brine', ...args));
  }

  /** `brine --static --out=json …`, parsed: each minion's value. */
  async ask(...args: string[]) {
    return (await this.brine('--static', '--out=json', ...args)).json();
  }

  key(...args: string[]) {
    return run(this.master.command('brine-key', ...args));
  }

  /** `brine-run --out=json …`. */
  runner(...args: string[]) {
    return run(this.master.command('brine-run', '--out=json', ...args));
  }

  async stop() {
    await Promise.all(this.hosts.map((host) => host.stop('SIGKILL')));
    await this.#database?.stop();
    // A job may outlive its daemon and write meanwhile. `rmSync` would not list a folder again.
    await rm(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
