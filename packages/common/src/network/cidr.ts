import { BrineError } from '../errors/error.ts';
import {
  BITS,
  compareAddresses,
  formatAddress,
  parseAddress,
  type Address,
  type Version,
} from './address.ts';

/** An address with a prefix length. It is a network when its host bits are clear. */
export interface Cidr extends Address {
  readonly prefix: number;
}

export function sizeOf({ version, prefix }: Pick<Cidr, 'version' | 'prefix'>): bigint {
  return 1n << BigInt(BITS[version] - prefix);
}

export function netmaskOf(version: Version, prefix: number): Address {
  return { version, value: sizeOf({ version, prefix: 0 }) - sizeOf({ version, prefix }) };
}

export function networkOf(cidr: Cidr): Cidr {
  const { version, prefix } = cidr;
  return { version, prefix, value: cidr.value & netmaskOf(version, prefix).value };
}

export function lastAddressOf(cidr: Cidr): Address {
  return { version: cidr.version, value: cidr.value | (sizeOf(cidr) - 1n) };
}

export function contains(network: Cidr, { version, value }: Address): boolean {
  return version === network.version && (value ^ network.value) < sizeOf(network);
}

/** A length, or for IPv4 a netmask (`255.255.0.0`) or a host mask (`0.0.255.255`). */
function parsePrefix(text: string, version: Version): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= BITS[version] ? Number(text) : undefined;
  const mask = version === 4 ? parseAddress(text) : undefined;
  if (mask?.version !== 4) return undefined;
  const bits = mask.value.toString(2).padStart(BITS[4], '0');
  return (/^(1*)0*$/.exec(bits) ?? /^(0*)1*$/.exec(bits))?.[1]?.length;
}

/** `192.0.2.7/24`, keeping its host bits. A bare address has the longest prefix. */
export function parseCidr(text: string): Cidr | undefined {
  const [host = '', length, extra] = text.split('/', 3);
  const address = parseAddress(host);
  if (!address || extra !== undefined) return undefined;
  const prefix = parsePrefix(length ?? String(BITS[address.version]), address.version);
  return prefix === undefined ? undefined : { ...address, prefix };
}

export function requireCidr(text: string): Cidr {
  const cidr = parseCidr(text);
  if (!cidr) throw new BrineError(`'${text}' does not appear to be an IPv4 or IPv6 network`);
  return cidr;
}

/** Like `requireCidr`, but host bits are an error too. */
export function requireNetwork(text: string): Cidr {
  const cidr = requireCidr(text);
  const network = networkOf(cidr);
  if (network.value === cidr.value) return cidr;
  throw new BrineError(`${text} has host bits set (did you mean ${formatCidr(network)}?)`);
}

export function formatCidr(cidr: Cidr): string {
  return `${formatAddress(cidr)}/${cidr.prefix}`;
}

export function compareCidrs(a: Cidr, b: Cidr): number {
  return compareAddresses(a, b) || a.prefix - b.prefix;
}
