import { isIP } from 'node:net';
import { BITS, type Version } from '@brine/common/network/address.ts';

export interface Hop {
  gateway?: string;
  device?: string;
  weight: number;
}

export interface Route {
  readonly version: Version;
  readonly type: string;
  readonly address: string;
  readonly prefix: number;
  table: string;
  metric: number;
  protocol: string;
  scope: string;
  source: string | null;
  /** The id of the nexthop object that the route uses. */
  nexthop?: number;
  /** Never empty. The one hop of a route that goes nowhere has no gateway, and may have no device. */
  hops: Hop[];
}

export const UNSPECIFIED = { 4: '0.0.0.0', 6: '::' } as const;

const TYPES = new Set(
  'unicast local broadcast anycast multicast blackhole unreachable prohibit throw nat'.split(' '),
);

/** Attributes whose value is a name that an administrator chose, and so could be any keyword. */
const NAMED = new Set(['tos', 'dsfield', 'realm', 'realms', 'congctl', 'iif']);

/** `ip -o` puts a backslash where a line would have ended. */
const SEPARATOR = /(?:\s|\\(?=\s))+/;

class Unreadable extends Error {}

/** The words of a line, read from left to right. */
export class Words {
  readonly #words: string[];
  #at = 0;

  constructor(line: string) {
    this.#words = line.trim().split(SEPARATOR);
  }

  peek(): string | undefined {
    return this.#words[this.#at];
  }

  next(): string | undefined {
    return this.#words[this.#at++];
  }

  value(): string {
    const word = this.next();
    if (word === undefined) throw new Unreadable();
    return word;
  }

  number(): number {
    const number = Number(this.value());
    if (!Number.isSafeInteger(number)) throw new Unreadable();
    return number;
  }

  address(): string {
    if (this.peek() === 'inet' || this.peek() === 'inet6') this.next();
    const word = this.value();
    if (!isIP(word)) throw new Unreadable();
    return word;
  }
}

/** Takes in `key` if it describes a hop. Any other key leaves the hop as it is. */
export function readHopAttribute(hop: Hop, key: string, words: Words): void {
  if (key === 'via') hop.gateway = words.address();
  else if (key === 'dev') hop.device = words.value();
  else if (key === 'weight') hop.weight = words.number();
  else if (NAMED.has(key)) words.next();
  else if (key === 'encap') {
    // A tunnel has a `src` and a `table` of its own. Its description ends where the hop's begins.
    while (!['via', 'dev', 'nexthop', undefined].includes(words.peek())) words.next();
  }
}

function readDestination(words: Words, version: Version): Route {
  const type = TYPES.has(words.peek() ?? '') ? words.value() : 'unicast';
  const word = words.value();
  const [address = '', length] = word === 'default' ? [UNSPECIFIED[version], '0'] : word.split('/');
  const prefix = length === undefined ? BITS[version] : /^\d+$/.test(length) ? +length : Infinity;
  if (isIP(address) !== version || prefix > BITS[version]) throw new Unreadable();
  return {
    version,
    type,
    address,
    prefix,
    table: 'main',
    metric: 0,
    protocol: 'boot',
    scope: 'global',
    source: null,
    nexthop: undefined,
    hops: [],
  };
}

function readRoute(text: string, version: Version): Route {
  const words = new Words(text);
  const route = readDestination(words, version);
  let hop: Hop = { gateway: undefined, device: undefined, weight: 1 };
  for (let key = words.next(); key !== undefined; key = words.next()) {
    if (key === 'table') route.table = words.value();
    else if (key === 'metric') route.metric = words.number();
    else if (key === 'proto') route.protocol = words.value();
    else if (key === 'scope') route.scope = words.value();
    else if (key === 'src') route.source = words.address();
    else if (key === 'nhid') route.nexthop = words.number();
    else if (key === 'nexthop') {
      hop = { gateway: undefined, device: undefined, weight: 1 };
      route.hops.push(hop);
    } else readHopAttribute(hop, key, words);
  }
  if (route.hops.length === 0) route.hops = [hop];
  return route;
}

/** A route is a line together with the indented lines below it. */
const NEXT_ROUTE = /\n(?![ \t])/;

/** Reads the text of `ip route` for one family. What it cannot read goes to `unreadable`. */
export function parseRoutes(
  text: string,
  version: Version,
  unreadable: (text: string) => void,
): Route[] {
  const routes: Route[] = [];
  for (const entry of text.split(NEXT_ROUTE)) {
    try {
      if (entry.trim() !== '') routes.push(readRoute(entry, version));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      unreadable(entry);
    }
  }
  return routes;
}
