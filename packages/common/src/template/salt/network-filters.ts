import { randomBytes } from 'node:crypto';
import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import {
  BITS,
  formatAddress,
  parseAddress,
  requireAddress,
  type Address,
  type Version,
} from '../../network/address.ts';
import {
  contains,
  formatCidr,
  lastAddressOf,
  networkOf,
  parseCidr,
  requireNetwork,
  sizeOf,
  type Cidr,
} from '../../network/cidr.ts';
import * as ranges from '../../network/ranges.ts';
import { asText, wrongType } from '../../python/expect.ts';
import { checkLimit } from '../../python/limits.ts';
import { toList } from '../../python/sequences.ts';
import { define, type Builtin, type Builtins } from '../../python/signature.ts';
import { Undefined } from '../../python/undefined.ts';
import { Dict, integer, Opaque, truthy, type Value } from '../../values/value.ts';

type Test = (address: Address) => boolean;

const isPublic: Test = (address) => !ranges.isPrivate(address);

const OPTIONS: readonly (readonly [names: string[], Test])[] = [
  [['global', 'public'], isPublic],
  [['private'], ranges.isPrivate],
  [['link-local', 'link_local', 'linklocal', 'll'], ranges.isLinkLocal],
  [['site-local', 'site_local', 'sl'], ranges.isSiteLocal],
  [['loopback', 'lo'], ranges.isLoopback],
  [['multicast'], ranges.isMulticast],
  [['reserved'], ranges.isReserved],
  [['unspecified'], ranges.isUnspecified],
];

/** The tests that a text such as `private, loopback` names. An address must pass them all. */
function testsOf(options: Value): Test[] {
  const names = truthy(options) ? (asText(options, 'options').match(/[^\s,]+/g) ?? []) : [];
  return names.map((name) => {
    const test = OPTIONS.find(([spellings]) => spellings.includes(name))?.[1];
    if (test) return test;
    const known = OPTIONS.flatMap(([spellings]) => spellings);
    throw new BrineError(`there is no address option '${name}'${didYouMean(name, known)}`);
  });
}

interface Match {
  readonly cidr: Cidr;
  /** In its shortest form, with a prefix length only if it was written with one. */
  readonly text: string;
}

function parseItem(item: Value): Match | undefined {
  if (item instanceof Undefined) throw item.error();
  if (typeof item !== 'string') return undefined;
  const cidr = parseCidr(item);
  return cidr && { cidr, text: item.includes('/') ? formatCidr(cidr) : formatAddress(cidr) };
}

/** The addresses among `items`: IPv4 ones first, and otherwise in their order. */
function matches(items: readonly Value[], options: Value, version: Value): Match[] {
  const tests = testsOf(options);
  return items
    .flatMap((item) => parseItem(item) ?? [])
    .filter(({ cidr }) => !truthy(version) || cidr.version === version)
    .filter(({ cidr }) => tests.every((test) => test(cidr)))
    .sort((a, b) => a.cidr.version - b.cidr.version);
}

/** A list, or a generator such as `map` gives, as a list. Undefined for a single value. */
function itemsOf(value: Value): Value[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof Opaque ? toList(value) : undefined;
}

const isAddress = (version: Version | null): Builtin =>
  define('options?', (value, options = null) => matches([value], options, version).length > 0);

const selectAddresses = (version: Version | null): Builtin =>
  define('options?', (value, options = null) => {
    const items = itemsOf(value);
    const texts = matches(items ?? [value], options, version).map(({ text }) => text);
    return items ? texts : (texts[0] ?? null);
  });

/** A filter that describes one network, or each of a list. It gives None when there is none. */
const describing = (describe: (cidr: Cidr) => Value): Builtin =>
  define('options? version?', (value, options = null, version = null) => {
    const items = itemsOf(value);
    const found = matches(items ?? [value], options, version).map(({ cidr }) => describe(cidr));
    return items && found.length > 0 ? found : (found[0] ?? null);
  });

/** All but the network's own address and IPv4's broadcast address, unless it has two at most. */
function hostsOf(cidr: Cidr): string[] {
  const { version, prefix } = cidr;
  checkLimit('items', Number(sizeOf(cidr)));
  const isLink = prefix >= BITS[version] - 1;
  const first = networkOf(cidr).value + (isLink ? 0n : 1n);
  const last = lastAddressOf(cidr).value - (isLink || version === 6 ? 0n : 1n);
  return Array.from({ length: Number(last - first) + 1 }, (_, i) =>
    formatAddress({ version, value: first + BigInt(i) }),
  );
}

function bracketed(item: Value): Value {
  if (item instanceof Undefined) throw item.error();
  const address = typeof item === 'string' ? parseAddress(item) : undefined;
  return address?.version === 6 ? `[${formatAddress(address)}]` : item;
}

function filterByNetworks(values: Value, networks: Value): Value {
  if (networks === null) return values;
  const wanted = toList(networks).map((network) => requireNetwork(asText(network, 'a network')));
  const keep = (addresses: Value): Value[] => {
    const items = itemsOf(addresses);
    if (!items) throw wrongType('a list of addresses', addresses);
    return items.filter((item) => {
      const address = requireAddress(asText(item, 'an address'));
      return wanted.some((network) => contains(network, address));
    });
  };
  if (!(values instanceof Dict)) return keep(values);
  return new Dict(Array.from(values, ([name, addresses]) => [name, keep(addresses)] as const));
}

function macBytes(value: Value): Uint8Array {
  const text = asText(value);
  if (!/^[\da-f]{2}([^\da-f]?)(?:[\da-f]{2}\1){4}[\da-f]{2}$/i.test(text)) {
    throw new BrineError(`Invalid MAC address '${text}'`);
  }
  return Buffer.from(text.replace(/[^\da-f]/gi, ''), 'hex');
}

export const NETWORK_FILTERS: Builtins = {
  is_ip: isAddress(null),
  is_ipv4: isAddress(4),
  is_ipv6: isAddress(6),
  ipaddr: selectAddresses(null),
  ipv4: selectAddresses(4),
  ipv6: selectAddresses(6),
  ip_host: describing(formatCidr),
  network_hosts: describing(hostsOf),
  network_size: describing((cidr) => integer(sizeOf(cidr))),
  ipwrap: define('', (value) => (Array.isArray(value) ? value.map(bracketed) : bracketed(value))),
  filter_by_networks: define('networks', filterByNetworks),
  gen_mac: define(
    '',
    (prefix) => asText(prefix) + randomBytes(3).toString('hex').toUpperCase().replace(/../g, ':$&'),
  ),
  mac_str_to_bytes: define('', macBytes),
};
