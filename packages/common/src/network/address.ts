import { isIPv4 } from 'node:net';
import ipaddr from 'ipaddr.js';
import { BrineError } from '../errors/error.ts';

export type Version = 4 | 6;

export interface Address {
  readonly version: Version;
  readonly value: bigint;
  /** The `eth0` of `fe80::1%eth0`. */
  readonly zone?: string;
}

export const BITS = { 4: 32, 6: 128 } as const;

function valueOf(parsed: ipaddr.IPv4 | ipaddr.IPv6): bigint {
  return BigInt(`0x${Buffer.from(parsed.toByteArray()).toString('hex')}`);
}

/** As Node's own, less zones. That one takes 7 ms to compile its RegExp, in every process. */
const isIPv6 = (text: string): boolean =>
  /^[\da-f:.]+$/i.test(text) && URL.canParse(`x://[${text}]`);

/** The version of an address that has no zone; undefined for other text. */
export function versionOf(text: string): Version | undefined {
  if (text.includes(':')) return isIPv6(text) ? 6 : undefined;
  return isIPv4(text) ? 4 : undefined;
}

function parseSix(text: string): Address | undefined {
  const [, bare = '', zone] = /^([^%]*)(?:%([^%/]+))?$/.exec(text) ?? [];
  if (!isIPv6(bare)) return undefined;
  // ipaddr.js would read `::1.2.3.4` as `::ffff:1.2.3.4`, so a dotted tail is added apart.
  const tail = bare.includes('.') ? bare.slice(bare.lastIndexOf(':') + 1) : undefined;
  const head = tail ? `${bare.slice(0, -tail.length)}0:0` : bare;
  const low = tail ? valueOf(ipaddr.IPv4.parse(tail)) : 0n;
  return { version: 6, value: valueOf(ipaddr.IPv6.parse(head)) + low, zone };
}

/** An address as Python reads one: no octal, hexadecimal or shortened IPv4, and no spaces. */
export function parseAddress(text: string): Address | undefined {
  if (text.includes(':')) return parseSix(text);
  if (!isIPv4(text)) return undefined;
  return { version: 4, value: valueOf(ipaddr.IPv4.parse(text)) };
}

export function requireAddress(text: string): Address {
  const address = parseAddress(text);
  if (!address) throw new BrineError(`'${text}' does not appear to be an IPv4 or IPv6 address`);
  return address;
}

/** Every hexadecimal digit of an address, leading zeros too. */
export function hexDigits({ version, value }: Address): string {
  return value.toString(16).padStart(BITS[version] / 4, '0');
}

export function formatAddress(address: Address): string {
  const parsed = ipaddr.fromByteArray([...Buffer.from(hexDigits(address), 'hex')]);
  const text = parsed instanceof ipaddr.IPv6 ? parsed.toRFC5952String() : parsed.toString();
  return address.zone === undefined ? text : `${text}%${address.zone}`;
}

export function compareAddresses(a: Address, b: Address): number {
  return a.version - b.version || Number(a.value - b.value);
}

/** The name under which DNS holds the address's PTR record. */
export function reversePointer(address: Address): string {
  return address.version === 4
    ? `${formatAddress(address).split('.').reverse().join('.')}.in-addr.arpa`
    : `${Array.from(hexDigits(address)).reverse().join('.')}.ip6.arpa`;
}
