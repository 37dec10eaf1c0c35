import { PostgresDialect, type PostgresPoolClient, type PostgresQueryResult } from 'kysely';
import { DatabaseError, Pool, type ClientConfig, type PoolClient } from 'pg';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { connectByAny, tlsChoices } from '@brine/common/network/postgres-tls.ts';
import { StoreLost, type Backend } from './backend.ts';

const CONNECTIONS = 4;
/** "brine" in ASCII. */
const WRITE_LOCK = 0x62_72_69_6e_65;
/** How long a master that has frozen or vanished within a write holds up the others. */
const STALL_MS = 5000;

const SESSION_SETTINGS = `
  set default_transaction_isolation = 'read committed';
  set idle_in_transaction_session_timeout = ${STALL_MS};
  set tcp_user_timeout = ${STALL_MS};
  set tcp_keepalives_idle = 2;
  set tcp_keepalives_interval = 1;
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

/** The ways to connect, in the order to try them. */
export const connectionsTo = (url: string): ClientConfig[] =>
  tlsChoices(url).map((choice) => ({
    ...choice,
    application_name: 'brine',
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 5000,
  }));

/** By SQLSTATE: a failed connection, a server that is stopping or starting, or a session that it ended. */
const isLoss = (error: unknown): boolean =>
  !(error instanceof DatabaseError) || /^(08|57P|25P03)/.test(error.code ?? '');

/** node-postgres, with one lock that orders the writes of all masters as SQLite orders one's. */
export function postgresBackend(url: string): Backend {
  const label = `the store ${url.replace(/\/\/.*@/, '//').replace(/\?.*/, '')}`;
  function named(error: unknown): BrineError {
    const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
    return new (isLoss(error) ? StoreLost : BrineError)(`${label}: ${messageOf(cause)}`);
  }

  // A failed connection is met by the next query on it.
  const pools = connectionsTo(url).map((way) =>
    new Pool({ ...way, max: CONNECTIONS }).on('error', () => {}),
  );
  const wrappers = new WeakMap<PoolClient, PostgresPoolClient>();

  async function wrap(client: PoolClient): Promise<PostgresPoolClient> {
    let lost: BrineError | undefined;
    client.on('error', (error) => (lost ??= named(error)));
    async function query(text: string, values?: unknown[]): Promise<PostgresQueryResult<never>> {
      if (lost) throw lost;
      try {
        const locking = text === 'begin' && `begin; select pg_advisory_xact_lock(${WRITE_LOCK})`;
        return (await client.query(locking || text, values)) as PostgresQueryResult<never>;
      } catch (error) {
        // Kysely does not roll back after a failed `begin`, so that connection must not be used again.
        if (isLoss(error) || text === 'begin') lost = named(error);
        throw named(error);
      }
    }
    const release = (broken?: boolean): void => client.release(Boolean(broken || lost));
    await query(SESSION_SETTINGS).catch((error) => {
      release(true);
      throw error;
    });
    // Kysely's type also has cursors, which nothing here uses.
    const wrapper = { query, release } as unknown as PostgresPoolClient;
    wrappers.set(client, wrapper);
    return wrapper;
  }

  async function connect(): Promise<PostgresPoolClient> {
    // The way that works is the one that has connections.
    const inUse = pools.toSorted((a, b) => b.totalCount - a.totalCount);
    const client = await connectByAny(inUse, (pool) => pool.connect()).catch((error) =>
      Promise.reject(named(error)),
    );
    return wrappers.get(client) ?? wrap(client);
  }

  const end = (): Promise<void> => Promise.all(pools.map((pool) => pool.end())).then(() => {});
  return { label, dialect: new PostgresDialect({ pool: { connect, end } }) };
}
