import type { Address } from './address.ts';
import { contains, requireCidr, type Cidr } from './cidr.ts';

type Test = (address: Address) => boolean;

function within(...texts: string[]): Test {
  let networks: Cidr[] | undefined;
  return (address) =>
    (networks ??= texts.map(requireCidr)).some((network) => contains(network, address));
}

export const isLoopback = within('127.0.0.0/8', '::1');
export const isLinkLocal = within('169.254.0.0/16', 'fe80::/10');
export const isSiteLocal = within('fec0::/10');
export const isMulticast = within('224.0.0.0/4', 'ff00::/8');
export const isUnspecified = within('0.0.0.0', '::');

const isMapped = within('::ffff:0:0/96');
const isAssignedSix = within('2000::/3', 'fc00::/7', 'fe80::/9', 'ff00::/8');
const isReservedFour = within('240.0.0.0/4');

export function isReserved(address: Address): boolean {
  return address.version === 4 ? isReservedFour(address) : !isAssignedSix(address);
}

// From IANA's registries of special-purpose addresses, by their column "globally reachable".
const isSpecial = within(
  '0.0.0.0/8',
  '10.0.0.0/8',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '240.0.0.0/4',
  '::/127',
  '64:ff9b:1::/48',
  '100::/64',
  '2001::/23',
  '2001:db8::/32',
  '2002::/16',
  'fc00::/7',
  'fe80::/10',
);
const isReachableAnyway = within(
  '192.0.0.9',
  '192.0.0.10',
  '2001:1::1',
  '2001:1::2',
  '2001:3::/32',
  '2001:4:112::/48',
  '2001:20::/28',
  '2001:30::/28',
);

/** Whether the address is not globally reachable. As in Python, 100.64.0.0/10 is not private. */
export function isPrivate(address: Address): boolean {
  if (isMapped(address)) return isPrivate({ version: 4, value: BigInt.asUintN(32, address.value) });
  return isSpecial(address) && !isReachableAnyway(address);
}
