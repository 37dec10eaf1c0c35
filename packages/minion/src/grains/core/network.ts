import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Log } from '@brine/common/log/log.ts';
import { formatAddress, type Version } from '@brine/common/network/address.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import { qualifiedNamesOf, resolveName } from '../../host/names.ts';
import { addressesOf, networksOf, type Link } from '../../host/network/interfaces.ts';
import { parseResolverConfig } from '../../host/network/resolver.ts';
import { readDefaultRoutes } from '../../host/network/routes.ts';
import { readSystemFile } from '../../host/system-file.ts';
import type { Collector } from './collector.ts';

const unique = (items: readonly string[]): string[] => [...new Set(items)];

function byLink(links: readonly Link[], valueOf: (link: Link) => Value | undefined): Dict {
  const values = new Dict();
  for (const link of links) {
    const value = valueOf(link);
    if (value !== undefined) values.set(link.name, value);
  }
  return values;
}

export const addresses: Collector = async (input) => {
  const links = await input.links();
  const except = (other?: Version): Dict =>
    byLink(links, (link) =>
      link.addresses.filter(({ version }) => version !== other).map(({ text }) => text),
    );
  return {
    ipv4: addressesOf(links, { version: 4, loopback: true }),
    ipv6: addressesOf(links, { version: 6, loopback: true }),
    ip4_networks: [...networksOf(links, { version: 4 }).keys()],
    ip6_networks: [...networksOf(links, { version: 6 }).keys()],
    ip_interfaces: except(),
    ip4_interfaces: except(6),
    ip6_interfaces: except(4),
    hwaddr_interfaces: byLink(links, ({ hwaddr }) => hwaddr),
  };
};

/** The best default route's gateway; true if it has none or several, and false with no such route. */
async function gateway(version: Version, log: Log): Promise<string | boolean> {
  const [best] = await readDefaultRoutes(version, log);
  return best !== undefined && (best.hops.length > 1 || (best.hops[0]?.gateway ?? true));
}

export const gateways: Collector = async ({ log }) => {
  const [ip4_gw, ip6_gw] = await Promise.all([gateway(4, log), gateway(6, log)]);
  return { ip_gw: Boolean(ip4_gw || ip6_gw), ip4_gw, ip6_gw };
};

export const hostNames: Collector = async ({ config: { cachedir }, log }) => {
  const localhost = hostname();
  const own = await resolveName(localhost, log, join(cachedir, 'dns-host'));
  const fqdn = own.canonical;
  const found = fqdn === localhost ? own : await resolveName(fqdn, log, join(cachedir, 'dns-fqdn'));
  const [host, ...domain] = fqdn.split('.');
  return {
    localhost,
    fqdn,
    host,
    domain: domain.join('.'),
    fqdn_ip4: found.addresses.filter((address) => !address.includes(':')),
    fqdn_ip6: found.addresses.filter((address) => address.includes(':')),
  };
};

export const reverseNames: Collector = async (input) => ({
  fqdns: input.config.enable_fqdns_grains
    ? await qualifiedNamesOf(
        await input.links(),
        input.log,
        join(input.config.cachedir, 'dns-reverse'),
      )
    : [],
});

export const dns: Collector = ({ log }) => {
  // Under systemd-resolved, /etc/resolv.conf names only its local stub.
  const text =
    readSystemFile('/run/systemd/resolve/resolv.conf') ?? readSystemFile('/etc/resolv.conf');
  if (text === undefined) return {};
  const { nameservers, sortlist, domain, search, options } = parseResolverConfig(text, log);
  const except = (other?: Version): string[] =>
    unique(nameservers.filter(({ version }) => version !== other).map(formatAddress));
  return {
    dns: dict({
      nameservers: except(),
      ip4_nameservers: except(6),
      ip6_nameservers: except(4),
      sortlist: unique(sortlist),
      domain,
      search,
      options: unique(options),
    }),
  };
};
