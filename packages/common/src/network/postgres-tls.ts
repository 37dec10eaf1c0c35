import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { Client, type ClientConfig } from 'pg';
import { BrineError, failingAs, messageOf } from '../errors/error.ts';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
/** libpq's parameters, with the variable and the file in `~/.postgresql` that stand in for each. */
const FILES = {
  sslrootcert: ['PGSSLROOTCERT', 'root.crt'],
  sslcrl: ['PGSSLCRL', 'root.crl'],
  sslcert: ['PGSSLCERT', 'postgresql.crt'],
  sslkey: ['PGSSLKEY', 'postgresql.key'],
} as const;
const TLS_PARAMETERS = ['ssl', 'sslmode', 'sslpassword', 'uselibpqcompat', ...Object.keys(FILES)];

const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/i.test(host);

const trustsSystem = (query: URLSearchParams): boolean =>
  (query.get('sslrootcert') ?? process.env.PGSSLROOTCERT) === 'system';

function tlsOptions(query: URLSearchParams, mode: string, label: string): ConnectionOptions {
  function read(name: keyof typeof FILES): Buffer | undefined {
    const [variable, standard] = FILES[name];
    const given = query.get(name) ?? process.env[variable];
    const path = given ?? join(homedir(), '.postgresql', standard);
    if (given === 'system' || (given === undefined && !existsSync(path))) return undefined;
    return failingAs(`${label}: ${name}`, () => readFileSync(path));
  }
  const ca = read('sslrootcert');
  if (mode.startsWith('verify-') && !ca && !trustsSystem(query)) {
    const other = mode === 'verify-full' ? ', or sslrootcert=system for a public authority' : '';
    throw new BrineError(`${label}: sslmode=${mode} needs sslrootcert=FILE${other}`);
  }
  return {
    ca,
    crl: read('sslcrl'),
    cert: read('sslcert'),
    key: read('sslkey'),
    passphrase: query.get('sslpassword') ?? undefined,
    rejectUnauthorized: mode === 'verify-full' || ca !== undefined,
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
}

/**
 * The ways to connect that a URL's `sslmode` allows, in the order that libpq tries them. Unlike in
 * libpq, `allow` and `prefer` fall back to a plain connection only within this host. `label` is
 * what errors call the settings.
 */
export function tlsChoices(
  url: string,
  label = 'database_url',
): Pick<ClientConfig, 'connectionString' | 'ssl'>[] {
  const [address = '', ...rest] = url.split('?');
  const query = new URLSearchParams(rest.join('?'));
  // node-postgres would read these in its own way, over what it is given.
  const others = new URLSearchParams([...query].filter(([key]) => !TLS_PARAMETERS.includes(key)));
  const connectionString = `${address}?${others.toString()}`;
  const { host } = new Client({ connectionString, ssl: {} });

  const implied = query.get('ssl') === 'true' ? 'require' : process.env.PGSSLMODE;
  const mode = query.get('sslmode') ?? implied ?? (trustsSystem(query) ? 'verify-full' : 'prefer');
  if (!MODES.includes(mode))
    throw new BrineError(`${label}: sslmode is one of ${MODES.join(', ')}, not '${mode}'`);
  if (trustsSystem(query) && mode !== 'verify-full')
    throw new BrineError(`${label}: sslrootcert=system needs sslmode=verify-full`);

  const plain = { connectionString, ssl: false };
  if (mode === 'disable' || host.startsWith('/')) return [plain];
  const encrypted = { connectionString, ssl: tlsOptions(query, mode, label) };
  if (!isLoopback(host)) return [encrypted];
  return { allow: [plain, encrypted], prefer: [encrypted, plain] }[mode] ?? [encrypted];
}

/** Connects in the first of `ways` that works. If none does, the error is the most telling one. */
export async function connectByAny<Way, T>(
  ways: readonly Way[],
  connect: (way: Way) => Promise<T>,
  label = 'database_url',
): Promise<T> {
  const errors: unknown[] = [];
  for (const way of ways) {
    try {
      return await connect(way);
    } catch (error) {
      if (!messageOf(error).includes('does not support SSL')) errors.push(error);
    }
  }
  throw (
    errors[0] ??
    new BrineError(`the server offers no TLS; to do without, put sslmode=disable in ${label}`)
  );
}
