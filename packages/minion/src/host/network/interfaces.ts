import { formatAddress, type Version } from '@brine/common/network/address.ts';
import {
  compareCidrs,
  formatCidr,
  networkOf,
  parseCidr,
  type Cidr,
} from '@brine/common/network/cidr.ts';
import { isLoopback } from '@brine/common/network/ranges.ts';
import { ip } from './ip.ts';

export interface LinkAddress extends Cidr {
  /** As `ip` wrote it. */
  readonly text: string;
  readonly secondary: boolean;
  readonly broadcast: string | null;
  readonly scope: string | null;
  /** IPv4 only: the link's name, or an alias such as `eth0:1`. */
  readonly label: string;
}

export interface Link {
  readonly name: string;
  readonly parent?: string;
  readonly up: boolean;
  hwaddr?: string;
  /** The primary ones come first. */
  readonly addresses: LinkAddress[];
}

const HEADING = /^\d+: (\S+?)(?:@([^\s@]+))?: <([^>]*)>/;

function parseLinkAddress(words: string[]): LinkAddress | undefined {
  const [, written = ''] = words;
  const cidr = parseCidr(written);
  if (!cidr) return undefined;
  const label = cidr.version === 4 ? (words.pop() ?? '') : '';
  const after = (key: string): string | null =>
    words.includes(key) ? (words[words.indexOf(key) + 1] ?? null) : null;
  return {
    ...cidr,
    text: written.replace(/\/.*/, ''),
    secondary: words.includes('secondary'),
    broadcast: after('brd'),
    scope: after('scope'),
    label,
  };
}

export async function readLinks(): Promise<Link[]> {
  const links: Link[] = [];
  for (const line of (await ip('address', 'show')).split('\n')) {
    const [, name, parent, flags = ''] = HEADING.exec(line) ?? [];
    if (name) links.push({ name, parent, up: flags.split(',').includes('UP'), addresses: [] });
    const link = links.at(-1);
    if (name || !link) continue;
    const words = line.trim().split(/\s+/);
    const [kind = '', value = ''] = words;
    // A link without an address may go straight on to `link-netnsid 0`.
    if (kind.startsWith('link/') && /[:.]/.test(value)) link.hwaddr = value;
    const address = kind === 'inet' || kind === 'inet6' ? parseLinkAddress(words) : undefined;
    if (address) link.addresses.push(address);
  }
  for (const link of links) link.addresses.sort((a, b) => +a.secondary - +b.secondary);
  return links;
}

export interface Selection {
  /** Both when absent. */
  readonly version?: Version;
  readonly loopback?: boolean;
}

function selected(links: readonly Link[], { version, loopback }: Selection): LinkAddress[] {
  return links
    .flatMap((link) => link.addresses)
    .filter((address) => address.version === (version ?? address.version))
    .filter((address) => loopback || !isLoopback(address));
}

/** The links' addresses, each once, sorted by number. */
export function addressesOf(links: readonly Link[], selection: Selection): string[] {
  return [...new Set(selected(links, selection).sort(compareCidrs).map(formatAddress))];
}

/** The networks of the links' addresses, sorted by number, under their text. */
export function networksOf(links: readonly Link[], selection: Selection): Map<string, Cidr> {
  const networks = selected(links, selection).map(networkOf).sort(compareCidrs);
  return new Map(networks.map((network) => [formatCidr(network), network]));
}
