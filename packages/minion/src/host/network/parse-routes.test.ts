import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRoutes } from './parse-routes.ts';

function parse(text: string, version: 4 | 6 = 4) {
  const unreadable: string[] = [];
  return { routes: parseRoutes(text, version, (line) => unreadable.push(line)), unreadable };
}

test.each([
  'encap mpls 100/200 via 192.0.2.1 dev a',
  'encap seg6 mode encap segs 2 [ 2001:db8::1 2001:db8::2 ] via 192.0.2.1 dev a',
  'encap seg6local action End.DT4 table 100 via 192.0.2.1 dev a',
  'encap ip id 1 src 10.0.0.9 dst 10.0.0.1 ttl 0 tos 0 via 192.0.2.1 dev a',
  'via 192.0.2.1 dev a onlink linkdown offload rt_trap mtu lock 1400 rtt lock 5ms',
  'tos metric via 192.0.2.1 dev a realm src congctl table',
  'via 192.0.2.1 newflag dev a newkey 7\r',
])('attributes change nothing: %s', (rest) => {
  expect(parse(`10.0.0.0/8 ${rest}\n`)).toEqual(parse('10.0.0.0/8 via 192.0.2.1 dev a'));
});

test('an interface may be named like a keyword', () => {
  const [route] = parse('default nexthop dev nexthop weight 2 nexthop dev via').routes;
  expect(route?.hops).toEqual([
    { device: 'nexthop', weight: 2 },
    { device: 'via', weight: 1 },
  ]);
});

test('a line that cannot be read is reported with its hops, and costs no other route', () => {
  const bad = [
    'newtype 10.1.0.0/16\n\tnexthop via 192.0.2.9 dev a',
    '10.2.0.0/33 dev a',
    '10.3.0.0/16 via',
    '10.4.0.0/16 dev a metric high',
    '2001:db8::/32 dev a',
  ];
  const good = '10.0.0.0/8 dev a';
  const { routes, unreadable } = parse(bad.map((line) => `${good}\n${line}\n\n`).join('') + good);
  expect(unreadable).toEqual(bad);
  expect(routes).toEqual(Array(bad.length + 1).fill(parse(good).routes[0]));
});

test('any line is either a route or reported', () => {
  const word = fc.constantFrom(
    ...'default ::1 ::/0 local via inet6 dev nexthop weight encap src metric 5 \\ / x'.split(' '),
  );
  const property = fc.property(fc.array(word, { minLength: 1, maxLength: 12 }), (words) => {
    const { routes, unreadable } = parse(words.join(' '), 6);
    expect(routes.length + unreadable.length).toBe(1);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
