// Builds random tables in a network namespace, and holds the text parser to `ip`'s own JSON.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseNexthops } from '../../packages/minion/src/host/network/nexthops.ts';
import { parseRoutes, type Route } from '../../packages/minion/src/host/network/parse-routes.ts';
import { need } from '../support/needs.ts';

type Version = 4 | 6;

const SETUP = `link set lo up
link add lan0 type veth peer name wan0
link set lan0 addrgenmode none
link set wan0 addrgenmode none
link set lan0 up
link set wan0 up
address add 192.0.2.10/24 dev lan0
address add 198.51.100.10/24 dev wan0
address add 2001:db8:a::10/64 dev lan0 nodad
address add 2001:db8:b::10/64 dev wan0 nodad
nexthop add id 41 via 192.0.2.41 dev lan0
nexthop add id 42 via 198.51.100.42 dev wan0
nexthop add id 43 group 41,3/42
nexthop add id 61 via 2001:db8:a::61 dev lan0
nexthop add id 62 via 2001:db8:b::62 dev wan0
nexthop add id 63 group 61/62,7`;

const HOPS = {
  4: [
    'via 192.0.2.1 dev lan0',
    'via 198.51.100.1 dev wan0',
    'via 203.0.113.1 dev wan0 onlink',
    'via inet6 fe80::1 dev lan0',
    'encap ip id 1 src 10.0.0.2 dst 10.0.0.1 via 192.0.2.2 dev lan0',
    'dev wan0',
  ],
  6: [
    'via 2001:db8:a::1 dev lan0',
    'via 2001:db8:b::1 dev wan0',
    'via fe80::1 dev wan0',
    'encap ip6 id 1 src 2001:db8::2 dst 2001:db8::1 via 2001:db8:a::2 dev lan0',
  ],
};

const EXTRAS = {
  4: ['src 192.0.2.10', 'mtu lock 1400', 'proto bird', 'table 100', 'initcwnd 10', 'advmss 1300'],
  6: ['src 2001:db8:a::10', 'mtu lock 1400', 'proto 77', 'table 1000', 'pref high', 'expires 600'],
};

const hex = fc.nat(0xffff).map((n) => n.toString(16));
const DESTINATIONS = {
  4: fc
    .tuple(fc.nat(255), fc.constantFrom('.0.0/16', '.7.0/24', '.7.7'))
    .map((p) => `10.${p.join('')}`),
  6: fc.tuple(hex, fc.constantFrom('::/48', ':1::/64', '::7')).map((p) => `fd00:1:${p.join('')}`),
};

/** Commands for `ip -batch`. Each route has a metric of its own, so that none collide. */
function randomRoutes(version: Version, seed: number): string[] {
  const weighted = fc
    .subarray(HOPS[version], { minLength: 2 })
    .chain((hops) =>
      fc.tuple(...hops.map((hop) => fc.nat(200).map((n) => `nexthop ${hop} weight ${n + 1}`))),
    );
  const path = fc.oneof(
    fc.constantFrom(...HOPS[version]),
    weighted.map((hops) => hops.join(' ')),
    fc.constantFrom(1, 2, 3).map((n) => `nhid ${version}${n}`),
  );
  const onLink =
    version === 4 ? ['local', 'broadcast', 'multicast', 'anycast'] : ['local', 'anycast'];
  const kind = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(fc.constant('unicast'), path) },
    fc.tuple(fc.constantFrom('blackhole', 'unreachable', 'prohibit', 'throw'), fc.constant('')),
    fc.tuple(fc.constantFrom(...onLink), fc.constant('dev lan0')),
  );
  const destination = fc.oneof(fc.constant(version === 4 ? 'default' : '::/0'), {
    weight: 9,
    arbitrary: DESTINATIONS[version],
  });
  // A default route in the local table would make the kernel refuse every later gateway.
  const route = fc
    .tuple(kind, destination, fc.subarray(EXTRAS[version]))
    .filter(([[type], to]) => !onLink.includes(type) || to !== 'default');
  return fc
    .sample(route, { seed, numRuns: 150, unbiased: true })
    .map(
      ([[type, via], to, extras], i) =>
        `route add ${type} ${to} metric ${i + 1} ${extras.join(' ')} ${via}`,
    );
}

/** What each command prints, in a namespace that holds the table. */
function inTable(version: Version, seed: number, commands: string[]): string[] {
  const script = ['ip -batch -', commands.join('; echo ====; ')].join('; ');
  const input = [SETUP, ...randomRoutes(version, seed), ''].join('\n');
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  const flags = process.getuid?.() === 0 ? '-n' : '-rn';
  return execFileSync('unshare', [flags, 'sh', '-ec', script], {
    input,
    env,
    encoding: 'utf8',
  }).split('====\n');
}

type JsonHop = { gateway?: string; via?: { host: string }; dev?: string; weight?: number };
type JsonRoute = JsonHop & Record<string, unknown> & { dst: string; nexthops?: JsonHop[] };

function fromJson(text: string, version: Version): Route[] {
  // An older `ip` writes a tunnel's `dst` as a second key of the route itself.
  const plain = text.replace(/"encap":"ip6?","id":1,"src":"[^"]*","dst":"[^"]*",/g, '');
  return JSON.parse(plain).map((route: JsonRoute) => {
    const to = route.dst === 'default' ? (version === 4 ? '0.0.0.0/0' : '::/0') : route.dst;
    const [address, prefix = version === 4 ? 32 : 128] = to.split('/');
    const { type, table = 'main', metric = 0, protocol, scope, prefsrc: source = null } = route;
    const hops = (route.nexthops ?? [route]).map((hop) => ({
      gateway: hop.gateway ?? hop.via?.host,
      device: hop.dev,
      weight: hop.weight ?? 1,
    }));
    const fixed = { version, type, address, prefix: Number(prefix), table, metric };
    return { ...fixed, protocol, scope, source, nexthop: route.nhid, hops };
  });
}

const parse = (text: string, version: Version) =>
  parseRoutes(text, version, (line) => expect.fail(`unreadable: ${line}`));

/** BusyBox prints no protocol, nexthop id, multipath hops or gateway of another family. */
function asBusyBoxShows(route: Route): Route {
  const { gateway, device } = route.hops.length === 1 ? (route.hops[0] ?? {}) : {};
  const foreign = route.version === 4 && gateway?.includes(':');
  const hops = [{ gateway: foreign ? undefined : gateway, device, weight: 1 }];
  return { ...route, protocol: 'boot', nexthop: undefined, hops };
}

test.for([4, 6].flatMap((version) => [1, 2, 3].map((seed) => [version as Version, seed] as const)))(
  'IPv%i table of seed %i',
  ([version, seed], t) => {
    need(t, 'namespaces', 'ip', 'busybox');
    const show = (ip: string) => `${ip} -${version} route show table all`;
    const [json = '', text = '', oneLine = '', busyBox = '', nexthops = ''] = inTable(
      version,
      seed,
      [...['ip -d -j', 'ip', 'ip -o', 'busybox ip'].map(show), 'ip nexthop show'],
    );
    const want = fromJson(json, version);
    expect(want.length).toBeGreaterThan(150);
    expect(parse(text, version)).toEqual(want);
    expect(parse(oneLine, version)).toEqual(want);
    expect(parse(busyBox, version)).toEqual(want.map(asBusyBoxShows));

    const objects = parseNexthops(nexthops);
    const using = want.filter(({ nexthop }) => nexthop !== undefined);
    expect(using.length).toBeGreaterThan(0);
    expect(using.map(({ nexthop }) => objects.get(nexthop ?? 0))).toEqual(
      using.map(({ hops }) => hops),
    );
  },
);
