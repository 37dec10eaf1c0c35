import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { formatAddress, requireAddress, type Version } from '@brine/common/network/address.ts';
import { netmaskOf, sizeOf, type Cidr } from '@brine/common/network/cidr.ts';
import { isPrivate } from '@brine/common/network/ranges.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict, Dict, integer, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import {
  addressesOf,
  networksOf,
  readLinks,
  type Link,
  type LinkAddress,
} from '../../host/network/interfaces.ts';
import { off } from '../../host/parameters.ts';
import { inside } from './arithmetic.ts';

const linkNames = oneOrMany(scalarText)
  .optional()
  .describe(
    'The only interfaces to look at: names or globs such as `eth*`, in a list or with commas between them.',
  );

/** The links that match any of the globs, which may be joined by commas; all when none is given. */
async function linksMatching(given: readonly string[] | undefined): Promise<Link[]> {
  const globs = given?.flatMap((text) => text.split(',')) ?? ['*'];
  const links = await readLinks();
  return links.filter(({ name }) => globs.some((glob) => matchesGlob(glob.trim(), name)));
}

const netmaskText = ({ version, prefix }: Cidr): string =>
  formatAddress(netmaskOf(version, prefix));

function describeAddress(address: LinkAddress): Dict {
  const { version, text, prefix, broadcast, label, scope, secondary } = address;
  return dict({
    type: secondary ? (version === 4 ? 'inet' : 'inet6') : undefined,
    address: text,
    ...(version === 4
      ? { netmask: netmaskText(address), broadcast, label }
      : { prefixlen: String(prefix), scope }),
  });
}

const primaries = (link: Link, version: Version): LinkAddress[] =>
  link.addresses.filter((address) => !address.secondary && address.version === version);

const describeAny = (addresses: LinkAddress[]): Dict[] | undefined =>
  addresses.length > 0 ? addresses.map(describeAddress) : undefined;

function describeLink(link: Link): Dict {
  return dict({
    up: link.up,
    parent: link.parent,
    hwaddr: link.hwaddr,
    inet: describeAny(primaries(link, 4)),
    secondary: describeAny(link.addresses.filter(({ secondary }) => secondary)),
    inet6: describeAny(primaries(link, 6)),
  });
}

export const interfaces = defineFunction({
  summary:
    'Each network interface by name, with whether it is up, its hardware address, and its primary and secondary addresses.',
  args: {},
  differences: ["The `prefixlen` of an IPv6 address that has a peer is `'128'`. Salt gives 32."],
  effect: 'reads-host',
  grain: 'ip_interfaces',
  run: async () =>
    new Dict((await readLinks()).map((link) => [link.name, describeLink(link)] as const)),
});

function aboutLink(
  summary: string,
  grain: string,
  read: (link: Link) => Value | undefined,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { iface: scalarText.describe("The interface's exact name, such as `eth0`.") },
    effect: 'reads-host',
    grain,
    async run({ iface }) {
      const links = await readLinks();
      const link = links.find(({ name }) => name === iface);
      if (link) return read(link) ?? '';
      const known = links.map(({ name }) => `"${name}"`).join(', ');
      throw new BrineError(`Interface "${iface}" not in available interfaces: ${known}`);
    },
  });
}

export const hw_addr = aboutLink(
  "An interface's hardware address.",
  'hwaddr_interfaces',
  ({ hwaddr }) => hwaddr,
);

export const interface_ip = aboutLink(
  "An interface's first IPv4 address, or empty text if it has none.",
  'ip4_interfaces',
  (link) => primaries(link, 4)[0]?.text,
);

const oneInterface = aboutLink(
  "An interface's primary IPv4 addresses, each with its netmask, broadcast address and label.",
  'ip4_interfaces',
  (link) => describeAny(primaries(link, 4)),
);

export const ifacestartswith = defineFunction({
  summary:
    'The interfaces that have a primary IPv4 address which starts with some text. An alias is given by its label, such as `eth0:1`.',
  args: {
    cidr: scalarText.describe(
      'The start of an address, such as `10.1.`. It is compared as text, not as a network.',
    ),
  },
  effect: 'reads-host',
  grain: 'ip4_interfaces',
  run: async ({ cidr }) =>
    (await readLinks())
      .flatMap((link) => primaries(link, 4))
      .filter(({ text }) => text.startsWith(cidr))
      .map(({ label }) => label),
});

const selection = {
  interface: linkNames,
  include_loopback: off.describe('Includes loopback addresses, such as `127.0.0.1` and `::1`.'),
};
const addressSelection = {
  ...selection,
  cidr: scalarText
    .optional()
    .describe('Gives only the addresses in this network, such as `10.0.0.0/8` or `2001:db8::/32`.'),
};

async function addresses(
  version: Version,
  args: Arguments<typeof addressSelection>,
  { log }: Context,
): Promise<string[]> {
  const links = await linksMatching(args.interface);
  const found = addressesOf(links, { version, loopback: args.include_loopback });
  return args.cidr ? inside(args.cidr, found, log) : found;
}

export const ip_addrs = defineFunction({
  summary: "The host's IPv4 addresses, sorted by number.",
  args: {
    ...addressSelection,
    type: z
      .enum(['public', 'private'])
      .optional()
      .describe(
        'Gives only the addresses that are globally reachable (`public`), or only the others (`private`).',
      ),
  },
  differences: ['With both `cidr` and `type`, both apply. Salt ignores `type`.'],
  effect: 'reads-host',
  grain: 'ipv4',
  async run(args, context) {
    const found = await addresses(4, args, context);
    if (!args.type) return found;
    return found.filter((text) => isPrivate(requireAddress(text)) === (args.type === 'private'));
  },
});

export const ip_addrs6 = defineFunction({
  summary: "The host's IPv6 addresses, sorted by number.",
  args: addressSelection,
  effect: 'reads-host',
  grain: 'ipv6',
  run: (args, context) => addresses(6, args, context),
});

export { hw_addr as hwaddr, oneInterface as interface, ip_addrs as ipaddrs, ip_addrs6 as ipaddrs6 };

export const in_subnet = defineFunction({
  summary: 'Whether the host has an address, other than loopback, in a network.',
  args: {
    cidr: scalarText.describe(
      'The network, such as `10.0.0.0/8`. One that is not valid gives False, and an error is logged.',
    ),
  },
  effect: 'reads-host',
  grain: 'ipv4',
  async run({ cidr }, { log }) {
    const links = await readLinks();
    return inside(cidr, addressesOf(links, {}), log).length > 0;
  },
});

function describeNetwork(network: Cidr): Dict {
  return dict({
    address: formatAddress(network),
    netmask: netmaskText(network),
    num_addresses: integer(sizeOf(network)),
    prefixlen: network.prefix,
  });
}

function networks(version: Version): FunctionDefinition {
  return defineFunction({
    summary: `The networks of the host's IPv${version} addresses, sorted by number.`,
    args: {
      ...selection,
      verbose: off.describe(
        "Gives a mapping, with each network's address, netmask, prefix length and number of addresses.",
      ),
    },
    effect: 'reads-host',
    grain: `ip${version}_networks`,
    async run(args) {
      const links = await linksMatching(args.interface);
      const found = networksOf(links, { version, loopback: args.include_loopback });
      if (!args.verbose) return [...found.keys()];
      return new Dict(Array.from(found, ([text, cidr]) => [text, describeNetwork(cidr)] as const));
    },
  });
}

export const ip_networks = networks(4);
export const ip_networks6 = networks(6);

function subnetsOf(version: Version): FunctionDefinition {
  return defineFunction({
    summary: `The networks of the host's IPv${version} addresses, other than loopback.`,
    args: { interfaces: linkNames },
    effect: 'reads-host',
    grain: `ip${version}_networks`,
    run: async (args) => [...networksOf(await linksMatching(args.interfaces), { version }).keys()],
  });
}

export const subnets = subnetsOf(4);
export const subnets6 = subnetsOf(6);
