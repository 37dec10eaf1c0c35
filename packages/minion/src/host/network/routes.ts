import { existsSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { formatAddress, type Address, type Version } from '@brine/common/network/address.ts';
import { ip } from './ip.ts';
import { parseNexthops } from './nexthops.ts';
import { parseRoutes, type Route } from './parse-routes.ts';

const lacksHops = ({ type, hops }: Route): boolean =>
  type === 'unicast' && hops[0]?.device === undefined;

/** With `nexthop_compat_mode` off, a route gives only the id of its nexthop object. */
async function fillInHops(routes: readonly Route[]): Promise<void> {
  const bare = routes.filter((route) => route.nexthop !== undefined && lacksHops(route));
  if (bare.length === 0) return;
  const objects = parseNexthops(await ip('nexthop', 'show'));
  for (const route of bare) route.hops = objects.get(route.nexthop ?? 0) ?? route.hops;
}

async function askForRoutes(version: Version, args: string[], log: Log): Promise<Route[]> {
  // On a kernel without IPv6, `ip -6` lists the routes of the other families.
  if (version === 6 && !existsSync('/proc/net/ipv6_route')) return [];
  const routes = parseRoutes(await ip(`-${version}`, 'route', ...args), version, (text) =>
    log.warn(`a route was left out, as it could not be read: ${text.trim()}`),
  );
  await fillInHops(routes);
  return routes;
}

/** The main table for IPv4, and every table for IPv6. */
export async function readRoutes(version: Version, log: Log): Promise<Route[]> {
  const args = version === 4 ? ['show'] : ['show', 'table', 'all'];
  // Older kernels list the IPv6 placeholder for "no route" in a table named `unspec`.
  const routes = (await askForRoutes(version, args, log)).filter(({ table }) => table !== 'unspec');
  if (routes.some(lacksHops)) {
    log.warn("this host's ip does not show the next hops of some routes; install iproute2");
  }
  return routes;
}

/**
 * The main table's default routes, lowest metric first. Those that hold for only some sources come
 * last. Without `exact`, BusyBox prints all.
 */
export async function readDefaultRoutes(version: Version, log: Log): Promise<Route[]> {
  const routes = await askForRoutes(version, ['show', 'exact', 'default'], log);
  return routes
    .filter(({ type, prefix, table }) => type === 'unicast' && prefix === 0 && table === 'main')
    .sort((a, b) => Number(Boolean(a.from)) - Number(Boolean(b.from)) || a.metric - b.metric);
}

/** The route that the kernel would take to `address`. */
export async function routeTo({ version, value, zone }: Address, log: Log): Promise<Route> {
  const text = formatAddress({ version, value });
  const [route] = await askForRoutes(version, ['get', text, ...(zone ? ['oif', zone] : [])], log);
  if (!route) throw new BrineError(`there is no route to ${text}`);
  return route;
}
