import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { until } from './fleet.ts';

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
export const POSTGRES_NEEDS = ['/usr/lib/postgresql/*/bin/initdb', 'setpriv'];

/** The server will not run as root. It ends with the test's process, however that ends. */
function asOwner(name: string, ...args: string[]) {
  const user =
    process.getuid?.() === 0 ? ['--reuid=nobody', '--regid=nogroup', '--clear-groups'] : [];
  const path = execFileSync('sh', ['-c', `ls -v /usr/lib/postgresql/*/bin/${name} | tail -1`]);
  return [
    'setpriv',
    [...user, '--pdeathsig=QUIT', String(path).trim(), ...args],
    { cwd: '/' },
  ] as const;
}

export async function query(url: string, text: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** A server of a test's own, on a Unix socket, which every network namespace can reach. */
export class Postgres {
  readonly #root = mkdtempSync(join(tmpdir(), 'brine-pg-'));
  url = `postgres://brine@/postgres?host=${this.#root}`;
  #server?: ChildProcess;

  /** `flags` gives more of the server's, from its folder. */
  constructor(private readonly flags: (root: string) => string[] = () => []) {}

  static async start(postgres = new Postgres()) {
    chmodSync(postgres.#root, 0o777);
    const flags = [
      '--no-sync',
      '--auth=trust',
      '--username=brine',
      '--encoding=UTF8',
      '--locale=C',
    ];
    await once(spawn(...asOwner('initdb', ...flags, join(postgres.#root, 'data'))), 'close');
    await postgres.resume();
    return postgres;
  }

  async resume() {
    const flags = [
      '-D',
      join(this.#root, 'data'),
      '-k',
      this.#root,
      '-h',
      '',
      ...this.flags(this.#root),
    ];
    const [command, args, options] = asOwner('postgres', ...flags);
    this.#server = spawn(command, args, { ...options, stdio: 'ignore' });
    await until('PostgreSQL is up', () => query(this.url, 'select 1').catch(() => false));
  }

  /** SIGINT is a fast shutdown. After SIGQUIT it must recover, as from a crash. */
  async halt(signal: 'SIGINT' | 'SIGQUIT' = 'SIGQUIT') {
    const server = this.#server;
    this.#server = undefined;
    if (server?.kill(signal)) await once(server, 'close');
  }

  async stop() {
    await this.halt();
    rmSync(this.#root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** An empty database: on the server that `TEST_DATABASE_URL` names, or else on one of its own. */
export async function createDatabase(): Promise<{ url: string; stop(): Promise<void> }> {
  const server = process.env.TEST_DATABASE_URL;
  if (!server) return Postgres.start();
  const name = `brine_${randomUUID().replaceAll('-', '')}`;
  await query(server, `create database ${name}`);
  const url = Object.assign(new URL(server), { pathname: name }).href;
  return { url, stop: () => query(server, `drop database ${name} (force)`).then(() => {}) };
}
