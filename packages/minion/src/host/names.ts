import { mkdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { unlessExpected } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import type { Log } from '@brine/common/log/log.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { which } from '@brine/common/process/which.ts';
import { addressesOf, type Link } from './network/interfaces.ts';

/** Time limits. Reverse look-ups get less, since many networks never answer them. */
const SECONDS = { ahosts: 2, hosts: 0.5 };

/**
 * Keeps the answer to a query in `file`. Without one, gives the last that the same query had, so that a
 * slow name server does not change the host's names from one run to the next.
 */
async function lastAnswer(
  file: string,
  query: string,
  answer?: string,
  log?: Log,
): Promise<string> {
  const kept = unlessExpected(() => readFileSync(file, 'utf8')) ?? '';
  const last = kept.startsWith(query) ? kept.slice(query.length) : '';
  if (answer === undefined) return last;
  if (answer === '' && last !== '') log?.warn(`${query.trim()} no longer resolves`);
  if (answer !== '' && kept !== query + answer) {
    unlessExpected(() => mkdirSync(dirname(file), { recursive: true, mode: 0o700 }));
    // Grains are collected on a full disk too, and by users who may not write there.
    await writeAtomic(file, query + answer, { durable: false }).catch(() => {});
  }
  return answer;
}

/**
 * The rows that `getent` finds, as words. It is a process because that can be killed: Node's own
 * look-ups run in threads, which the process waits for before it exits.
 */
async function lookUp(
  database: keyof typeof SECONDS,
  keys: readonly string[],
  log?: Log,
  cache?: string,
): Promise<string[][]> {
  const getent = which('getent');
  if (!getent) {
    log?.warn('host names cannot be looked up, as getent is not installed');
    return [];
  }
  const signal = AbortSignal.timeout(SECONDS[database] * 1000);
  const { stdout, aborted } = await runProcess([getent, database, '--', ...keys], { signal });
  if (aborted) {
    log?.warn(
      `DNS gave no answer for ${keys[0]} in ${SECONDS[database]} s, so the host's names may be incomplete or old; list them in /etc/hosts`,
    );
  }
  const answer = aborted ? undefined : stdout.toString();
  const text = cache ? await lastAnswer(cache, `${keys.join(' ')}\n`, answer, log) : (answer ?? '');
  return Array.from(text.matchAll(/\S.*\S/g), ([line]) => line.split(/\s+/));
}

export interface Resolved {
  /** The name itself when it does not resolve. */
  readonly canonical: string;
  readonly addresses: string[];
}

export async function resolveName(name: string, log?: Log, cache?: string): Promise<Resolved> {
  const rows = await lookUp('ahosts', [name], log, cache);
  const addresses = new Set(rows.map(([address = '']) => address));
  return { canonical: rows[0]?.[2] ?? name, addresses: [...addresses] };
}

/** For each address that has any: its name, then its aliases. */
async function namesOf(
  addresses: readonly string[],
  log?: Log,
  cache?: string,
): Promise<string[][]> {
  const rows = addresses.length > 0 ? await lookUp('hosts', addresses, log, cache) : [];
  return rows.map((row) => row.slice(1));
}

/** The names that the links' addresses resolve back to, and their dotted aliases, sorted. */
export async function qualifiedNamesOf(
  links: readonly Link[],
  log: Log,
  cache?: string,
): Promise<string[]> {
  const names = (await namesOf(addressesOf(links, {}), log, cache)).flatMap((row) => {
    const dotted = row.filter((name) => name.includes('.'));
    return dotted.length > 0 ? dotted : row.slice(0, 1);
  });
  return [...new Set(names)].sort();
}

/** The first dotted name of this host's address, or else the host name. It takes at most 2.5 s. */
export async function fullyQualifiedName(log?: Log): Promise<string> {
  const { canonical, addresses } = await resolveName(hostname(), log);
  const names = [...(await namesOf(addresses.slice(0, 1), log)).flat(), canonical];
  return names.find((name) => name.includes('.') && !name.startsWith('localhost')) ?? hostname();
}
