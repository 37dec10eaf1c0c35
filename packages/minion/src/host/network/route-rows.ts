import { formatAddress } from '@brine/common/network/address.ts';
import { netmaskOf } from '@brine/common/network/cidr.ts';
import { Dict } from '@brine/common/values/value.ts';
import { UNSPECIFIED, type Hop, type Route } from './parse-routes.ts';

/** What netstat would print for a hop, which is what trees expect. */
type Columns = [destination: string, netmask: string, gateway: string, flags: string, link: string];

const REFUSING = ['unreachable', 'prohibit'];
const GOING_NOWHERE = [...REFUSING, 'blackhole', 'throw'];

const netmasks: string[] = [];

function columnsFour({ type, address, prefix }: Route, { gateway, device }: Hop): Columns {
  const netmask = (netmasks[prefix] ??= formatAddress(netmaskOf(4, prefix)));
  const host = prefix === 32 ? 'H' : '';
  if (REFUSING.includes(type)) return [address, netmask, '-', `!${host}`, '-'];
  const flags = (gateway ? 'UG' : 'U') + host;
  return [address, netmask, gateway ?? UNSPECIFIED[4], flags, device ?? '*'];
}

function flagsSix(type: string, { gateway }: Hop): string {
  if (GOING_NOWHERE.includes(type)) return '!n';
  if (type === 'local' || type === 'anycast') return 'Un';
  return gateway ? 'UG' : 'U';
}

function columnsSix({ type, address, prefix }: Route, hop: Hop): Columns {
  const link = hop.device ?? (GOING_NOWHERE.includes(type) ? 'lo' : '*');
  return [`${address}/${prefix}`, '', hop.gateway ?? UNSPECIFIED[6], flagsSix(type, hop), link];
}

function row(route: Route, hop: Hop): Dict {
  const isFour = route.version === 4;
  const [destination, netmask, gateway, flags, link] = (isFour ? columnsFour : columnsSix)(
    route,
    hop,
  );
  return new Dict()
    .set('addr_family', isFour ? 'inet' : 'inet6')
    .set('destination', destination)
    .set('gateway', gateway)
    .set('netmask', netmask)
    .set('flags', flags)
    .set('interface', link)
    .set('type', route.type)
    .set('table', route.table)
    .set('metric', route.metric)
    .set('protocol', route.protocol)
    .set('scope', route.scope)
    .set('source', route.source)
    .set('weight', hop.weight);
}

/** One row for each next hop. */
export function routeRows(routes: readonly Route[]): Dict[] {
  return routes.flatMap((route) => route.hops.map((hop) => row(route, hop)));
}
