import { join } from 'node:path';
import * as z from 'zod';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { requireProgram, which } from '@brine/common/process/which.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { numeric, scalarText } from '@brine/common/values/schemas.ts';
import { runCommand } from '../command.ts';
import type { Host } from '../host.ts';
import { optionalName } from '../parameters.ts';
import { readSetting } from '../setting.ts';
import { WouldAct } from '../would-act.ts';

const role = optionalName.describe(
  'The role to connect as. Unless given, it is the setting `postgres.user`, or else the name of the account that runs psql.',
);
const loginPassword = optionalName.describe(
  'The password to connect with. Unless given, it is the setting `postgres.pass`.',
);
const address = optionalName.describe(
  "The server's name or address, or the folder of its socket. Unless given, it is the setting `postgres.host`, or else the local socket.",
);
const port = optionalName.describe(
  "The server's port. Unless given, it is the setting `postgres.port`, or else psql's default.",
);
const account = optionalName.describe(
  "The system account that runs psql. Unless given, it is `postgres` for a local socket, and the minion's own for a server on the network.",
);

/** The functions' connection arguments, in order. `runas` is the account that runs psql. */
export const connectionParameters = {
  user: role,
  host: address,
  port,
  maintenance_db: optionalName.describe(
    'The database to connect to, and so the one in which queries run and objects are found. Unless given, it is the setting `postgres.maintenance_db`, or else `postgres`.',
  ),
  password: loginPassword,
  runas: account,
};
export type Connection = Partial<Arguments<typeof connectionParameters>>;

/** The connection arguments of states and schema functions. Here `user` runs psql. */
export const dbParameters = {
  user: account,
  db_user: role,
  db_password: loginPassword,
  db_host: address,
  db_port: port,
};

export function connect(
  host: Host,
  args: Arguments<typeof dbParameters> & { maintenance_db?: string; dbname?: string },
): Psql {
  return new Psql(host, {
    runas: args.user,
    user: args.db_user,
    password: args.db_password,
    host: args.db_host,
    port: args.db_port,
    maintenance_db: args.dbname ?? args.maintenance_db,
  });
}

/** Terse errors do not quote the statement, which may hold a password's hash. */
const FLAGS = [
  '--no-psqlrc',
  '--no-password',
  '--no-align',
  '--tuples-only',
  '--quiet',
  '--set=ON_ERROR_STOP=1',
  '--set=VERBOSITY=terse',
];

/** Quoted as a connection string, since psql would parse a bare name that holds `=` as one. */
const databaseOption = (name: string): string =>
  `--dbname=dbname='${name.replace(/['\\]/g, '\\$&')}'`;

const READ_ONLY_FAULT = /\b25006: /;

/** Runs SQL through psql. Statements go by its standard input, and a password by its environment. */
export class Psql {
  constructor(
    private readonly host: Host,
    private readonly connection: Connection,
  ) {}

  /** The same server, with another database. */
  in(database: string): Psql {
    return new Psql(this.host, { ...this.connection, maintenance_db: database });
  }

  #setting(key: string): Promise<string | undefined> {
    return readSetting(this.host, `postgres.${key}`, scalarText);
  }

  async #argv(server: string | undefined): Promise<string[]> {
    const { connection } = this;
    const folder = await this.#setting('bins_dir');
    const options = Object.entries({
      host: server,
      port: connection.port ?? (await this.#setting('port')),
      username: connection.user ?? (await this.#setting('user')),
    }).flatMap(([option, value]) => (value ? `--${option}=${value}` : []));
    const database = connection.maintenance_db ?? (await this.#setting('maintenance_db'));
    const program = (folder && which(join(folder, 'psql'))) || requireProgram('psql');
    return [program, ...FLAGS, ...options, databaseOption(database ?? 'postgres')];
  }

  /** What the statements print. The first that fails ends them. */
  async run(...statements: string[]): Promise<string> {
    const { host, connection } = this;
    const server = connection.host ?? (await this.#setting('host'));
    const password = connection.password ?? (await this.#setting('pass'));
    const argv = await this.#argv(server);
    const { retcode, stdout, stderr } = await runCommand(host, argv, {
      runas: connection.runas ?? (!server || server.startsWith('/') ? 'postgres' : undefined),
      clean_env: true,
      env: { PGCLIENTENCODING: 'UTF8', ...(password && { PGPASSWORD: password }) },
      timeout: await readSetting(host, 'postgres.timeout', numeric),
      stdin: statements.map((statement) => `${statement};\n`).join(''),
      stdin_raw_newlines: true,
      rstrip: false,
    });

    if (retcode !== 0) throw new BrineError((stderr || stdout).trim());
    return stdout;
  }

  /** For a user's own statement. In a dry run, the server stops it before it changes anything. */
  async runQuery(statement: string): Promise<string> {
    if (!this.host.readOnly) return this.run(statement);
    return this.run('\\set VERBOSITY verbose\nSTART TRANSACTION READ ONLY', statement).catch(
      (error) => {
        throw READ_ONLY_FAULT.test(messageOf(error))
          ? new WouldAct('its query changes the database')
          : error;
      },
    );
  }

  async transaction(...statements: string[]): Promise<void> {
    await this.run('BEGIN', ...statements, 'COMMIT');
  }

  async rows<T>(row: z.ZodType<T>, query: string, ...before: string[]): Promise<T[]> {
    const json = await this.run(...before, `SELECT coalesce(json_agg(q), '[]') FROM (${query}) q`);
    return z.array(row).parse(JSON.parse(json));
  }
}

/** Returns `nothing` if the database does not exist. This relies on English server messages. */
export async function unlessNoDatabase<T>(reading: Promise<T>, nothing: T): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    if (/FATAL: +database ".*" does not exist/s.test(messageOf(error))) return nothing;
    throw error;
  }
}
