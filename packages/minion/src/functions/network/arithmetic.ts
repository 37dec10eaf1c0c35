import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import {
  formatAddress,
  hexDigits,
  requireAddress,
  reversePointer,
  type Address,
} from '@brine/common/network/address.ts';
import {
  contains,
  formatCidr,
  lastAddressOf,
  netmaskOf,
  networkOf,
  requireCidr,
  requireNetwork,
  type Cidr,
} from '@brine/common/network/cidr.ts';
import { isLoopback, isPrivate } from '@brine/common/network/ranges.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';

/** Those of `addresses` that lie in `cidr`. As in Salt, a bad network is logged and holds none. */
export function inside(cidr: string, addresses: readonly string[], log: Log): string[] {
  let network: Cidr;
  try {
    network = requireNetwork(cidr);
  } catch (error) {
    log.error(`Invalid CIDR: ${messageOf(error)}`);
    return [];
  }
  return addresses.filter((address) => contains(network, requireAddress(address)));
}

const aboutAddress = (summary: string, answer: (address: Address) => Value): FunctionDefinition =>
  defineFunction({
    summary,
    args: { ip_addr: scalarText.describe('An IPv4 or IPv6 address, without a prefix length.') },
    effect: 'pure',
    calculation: true,
    run: ({ ip_addr }) => answer(requireAddress(ip_addr)),
  });

export const ip_in_subnet = defineFunction({
  summary: 'Whether an address, or any of a list, lies in a network.',
  args: {
    ip_addr: oneOrMany(scalarText).describe('The IPv4 or IPv6 address to test, or several.'),
    cidr: scalarText.describe(
      'The network, such as `10.0.0.0/8`. One that is not valid gives False, and an error is logged.',
    ),
  },
  effect: 'pure',
  calculation: true,
  run: ({ ip_addr, cidr }, { log }) => inside(cidr, ip_addr, log).length > 0,
});

export const calc_net = defineFunction({
  summary: 'The network that an address lies in, such as `192.0.2.0/24`.',
  args: {
    ip_addr: scalarText.describe(
      'An address, such as `192.0.2.7`. Without `netmask`, add its prefix length: `192.0.2.7/24`.',
    ),
    netmask: scalarText
      .optional()
      .describe('A mask such as `255.255.255.0`, or a prefix length such as `24`.'),
  },
  effect: 'pure',
  calculation: true,
  run: ({ ip_addr, netmask }) =>
    formatCidr(networkOf(requireCidr(netmask === undefined ? ip_addr : `${ip_addr}/${netmask}`))),
});

export const convert_cidr = defineFunction({
  summary: "A network's first address, netmask and broadcast address.",
  args: {
    cidr: scalarText.describe(
      'A network, or any address in it, with its prefix length: `192.0.2.0/24`.',
    ),
  },
  effect: 'pure',
  calculation: true,
  run({ cidr }) {
    const network = networkOf(requireCidr(cidr));
    return dict({
      network: formatAddress(network),
      netmask: formatAddress(netmaskOf(network.version, network.prefix)),
      broadcast: formatAddress(lastAddressOf(network)),
    });
  },
});

export const is_private = aboutAddress(
  'Whether an address lies in a range that is not globally reachable.',
  isPrivate,
);

export const is_loopback = aboutAddress('Whether an address is a loopback address.', isLoopback);

export const reverse_ip = aboutAddress("The name of an address's PTR record.", reversePointer);

export const iphexval = defineFunction({
  summary: 'An address in upper-case hexadecimal, as network boot loaders name their files.',
  args: { ip: scalarText.describe('The address to convert: `192.0.2.7` gives `C0000207`.') },
  effect: 'pure',
  run: ({ ip }) => hexDigits(requireAddress(ip)).toUpperCase(),
});
