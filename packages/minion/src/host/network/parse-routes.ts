import { BITS, versionOf, type Version } from '@brine/common/network/address.ts';
import { remembered } from '@brine/common/values/remember.ts';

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
  /** The source prefix that an IPv6 route is limited to. */
  from?: string;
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

const [SPACE, BACKSLASH] = [32, 92];

class Unreadable extends Error {}

const MAX_SHARED = 10_000;
const sharedWords = new Map<string, string>();

/** Interns a word: a large table repeats a few gateways and device names. */
function shared(word: string): string {
  if (sharedWords.size >= MAX_SHARED) sharedWords.clear();
  // A slice would keep the whole table's text alive.
  return remembered(sharedWords, word, () => Buffer.from(word).toString());
}

/** The words of a route, read from left to right. Splitting each by a RegExp takes twice as long. */
export class Words {
  #at = 0;

  constructor(private readonly text: string) {}

  /** `ip -o` puts a backslash where a line would have ended. */
  #isGap(at: number): boolean {
    const code = this.text.charCodeAt(at);
    return code <= SPACE || (code === BACKSLASH && this.text.charCodeAt(at + 1) <= SPACE);
  }

  next(): string | undefined {
    const { text } = this;
    let start = this.#at;
    while (start < text.length && this.#isGap(start)) start += 1;
    let end = start;
    while (end < text.length && !this.#isGap(end)) end += 1;
    this.#at = end;
    return start === end ? undefined : text.slice(start, end);
  }

  peek(): string | undefined {
    const at = this.#at;
    const word = this.next();
    this.#at = at;
    return word;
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
    const first = this.value();
    const word = first === 'inet' || first === 'inet6' ? this.value() : first;
    if (!versionOf(word)) throw new Unreadable();
    return word;
  }
}

/** Reads the value of `key` into `hop`, if it is an attribute of a next hop. */
export function readHopAttribute(hop: Hop, key: string, words: Words): void {
  if (key === 'via') hop.gateway = shared(words.address());
  else if (key === 'dev') hop.device = shared(words.value());
  else if (key === 'weight') hop.weight = words.number();
  else if (NAMED.has(key)) words.next();
  else if (key === 'encap') {
    // A tunnel has a `src` and a `table` of its own. Its description ends where the hop's begins.
    while (!['via', 'dev', 'nexthop', undefined].includes(words.peek())) words.next();
  }
}

function readDestination(words: Words, version: Version): Route {
  const first = words.value();
  const type = TYPES.has(first) ? first : 'unicast';
  const named = type === first ? words.value() : first;
  const word = named === 'default' ? `${UNSPECIFIED[version]}/0` : named;
  const slash = word.indexOf('/');
  const address = slash === -1 ? word : word.slice(0, slash);
  const length = slash === -1 ? String(BITS[version]) : word.slice(slash + 1);
  const prefix = Number(length);
  const sound = /^\d+$/.test(length) && prefix <= BITS[version] && versionOf(address) === version;
  if (!sound) throw new Unreadable();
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
    from: undefined,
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
    else if (key === 'proto') route.protocol = shared(words.value());
    else if (key === 'scope') route.scope = words.value();
    else if (key === 'src') route.source = words.address();
    else if (key === 'from') route.from = words.value();
    else if (key === 'nhid') route.nexthop = words.number();
    else if (key === 'nexthop') {
      hop = { gateway: undefined, device: undefined, weight: 1 };
      route.hops.push(hop);
    } else readHopAttribute(hop, key, words);
  }
  // V8 reserves 17 slots in an array that was pushed to. A copy has no spare slots.
  route.hops = route.hops.length === 0 ? [hop] : route.hops.slice();
  return route;
}

/** A route is a line together with the indented lines below it. */
const ENTRY = /\S.*(?:\r?\n[ \t].*)*/g;

/** Reads the text of `ip route` for one family. What it cannot read goes to `unreadable`. */
export function parseRoutes(
  text: string,
  version: Version,
  unreadable: (text: string) => void,
): Route[] {
  const routes: Route[] = [];
  for (const [entry] of text.matchAll(ENTRY)) {
    try {
      routes.push(readRoute(entry, version));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      unreadable(entry);
    }
  }
  return routes;
}
