import { hostname } from 'node:os';
import type { Log } from '@brine/common/log/log.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { which } from '@brine/common/process/which.ts';
import { addressesOf, type Link } from './network/interfaces.ts';

/** Time limits. Reverse look-ups get less, since many networks never answer them. */
const SECONDS = { ahosts: 2, hosts: 0.5 };

/**
 * The rows that `getent` finds, as words. It is a process because that can be killed: Node's own
 * look-ups run in threads, which the process waits for before it exits.
 */
async function lookUp(
  database: keyof typeof SECONDS,
  keys: readonly string[],
  log?: Log,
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
      `DNS gave no answer for ${keys[0]} in ${SECONDS[database]} s, so the host's names may be incomplete; list them in /etc/hosts`,
    );
    return [];
  }
  return Array.from(stdout.toString().matchAll(/\S.*\S/g), ([line]) => line.split(/\s+/));
}

export interface Resolved {
  /** The name itself when it does not resolve. */
  readonly canonical: string;
  readonly addresses: string[];
}

export async function resolveName(name: string, log?: Log): Promise<Resolved> {
  const rows = await lookUp('ahosts', [name], log);
  const addresses = new Set(rows.map(([address = '']) => address));
  return { canonical: rows[0]?.[2] ?? name, addresses: [...addresses] };
}

/** For each address that has any: its name, then its aliases. */
async function namesOf(addresses: readonly string[], log?: Log): Promise<string[][]> {
  const rows = addresses.length > 0 ? await lookUp('hosts', addresses, log) : [];
  return rows.map((row) => row.slice(1));
}

/** The names that the links' addresses resolve back to, and their dotted aliases, sorted. */
export async function qualifiedNamesOf(links: readonly Link[], log: Log): Promise<string[]> {
  const names = (await namesOf(addressesOf(links, {}), log)).flatMap((row) => {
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
