import { BrineError } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Version } from '@brine/common/network/address.ts';
import { requireCidr } from '@brine/common/network/cidr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import type { Route } from '../../host/network/parse-routes.ts';
import { routeRows } from '../../host/network/route-rows.ts';
import { readDefaultRoutes, readRoutes, routeTo } from '../../host/network/routes.ts';

const FAMILIES = new Map<string | undefined, Version[]>([
  [undefined, [4, 6]],
  ['inet', [4]],
  ['inet6', [6]],
]);

async function rows(
  read: (version: Version, log: Log) => Promise<Route[]>,
  family: string | undefined,
  log: Log,
): Promise<Dict[]> {
  const versions = FAMILIES.get(family);
  if (!versions) throw new BrineError(`Invalid address family ${family}; use inet or inet6`);
  return routeRows((await Promise.all(versions.map((version) => read(version, log)))).flat());
}

export const routes = defineFunction({
  summary: 'A row for each next hop of the main IPv4 table and of every IPv6 table.',
  args: { family: scalarText.optional() },
  effect: 'reads-host',
  heavy: true,
  run: ({ family }, { log }) => rows(readRoutes, family, log),
});

export const default_route = defineFunction({
  summary: "The rows of the main table's default routes, lowest metric first.",
  args: { family: scalarText.optional() },
  effect: 'reads-host',
  grain: 'ip4_gw',
  run: ({ family }, { log }) => rows(readDefaultRoutes, family, log),
});

export const get_route = defineFunction({
  summary: 'The gateway, interface and source address that the kernel would use for an address.',
  args: { ip: scalarText },
  effect: 'reads-host',
  async run({ ip }, { log }) {
    const { hops, source } = await routeTo(requireCidr(ip), log);
    const { gateway = null, device = null } = hops[0] ?? {};
    return dict({ destination: ip, gateway, interface: device, source });
  },
});
