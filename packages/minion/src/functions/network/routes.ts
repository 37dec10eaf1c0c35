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
  summary:
    'The routes of the main IPv4 table and of every IPv6 table, as a list with one row for each next hop.',
  args: {
    family: scalarText
      .optional()
      .describe('`inet` for IPv4 alone, or `inet6` for IPv6 alone. Unless given, both are listed.'),
  },
  differences: [
    "Every next hop has a row, with thirteen keys. Salt's rows have six, and it drops or fails on multipath routes and several types of route.",
  ],
  effect: 'reads-host',
  heavy: true,
  run: ({ family }, { log }) => rows(readRoutes, family, log),
});

export const default_route = defineFunction({
  summary:
    'The default routes, as rows like those of `network.routes`. Within a family, the lowest metric comes first.',
  args: {
    family: scalarText
      .optional()
      .describe('`inet` for IPv4 alone, or `inet6` for IPv6 alone. Unless given, both are listed.'),
  },
  differences: [
    "It gives only the main table's unicast default routes. Salt also gives `0.0.0.0/1`, routes that refuse traffic, and those of other tables.",
  ],
  effect: 'reads-host',
  grain: 'ip4_gw',
  run: ({ family }, { log }) => rows(readDefaultRoutes, family, log),
});

export const get_route = defineFunction({
  summary: 'The gateway, interface and source address that the kernel would use for an address.',
  args: {
    ip: scalarText.describe(
      "The IPv4 or IPv6 address of the destination. It cannot be a host's name.",
    ),
  },
  differences: ['It takes only an address. Salt passes its argument to a shell.'],
  effect: 'reads-host',
  async run({ ip }, { log }) {
    const { hops, source } = await routeTo(requireCidr(ip), log);
    const { gateway = null, device = null } = hops[0] ?? {};
    return dict({ destination: ip, gateway, interface: device, source });
  },
});
