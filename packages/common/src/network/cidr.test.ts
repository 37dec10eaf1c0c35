import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressMatcher } from '../targeting/match-address.ts';
import { dict } from '../values/value.ts';
import { BITS, formatAddress, parseAddress, type Version } from './address.ts';
import { contains, formatCidr, lastAddressOf, netmaskOf, networkOf, parseCidr } from './cidr.ts';

const cidrs = fc.constantFrom<Version>(4, 6).chain((version) =>
  fc.record({
    version: fc.constant(version),
    value: fc.bigInt(0n, 2n ** BigInt(BITS[version]) - 1n),
    prefix: fc.integer({ min: 0, max: BITS[version] }),
  }),
);

test('a network reads back as written, and holds exactly its own range', () => {
  const property = fc.property(cidrs, (cidr) => {
    const [first, last] = [networkOf(cidr), lastAddressOf(cidr)];
    const holds = (value: bigint) => value >= 0n && contains(first, { ...cidr, value });
    expect(parseCidr(formatCidr(cidr))).toEqual({ ...cidr });
    const edges = [first.value - 1n, first.value, cidr.value, last.value, last.value + 1n];
    expect(edges.map(holds)).toEqual([false, true, true, true, false]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('each IPv4 netmask is read as its length', () => {
  for (let prefix = 0; prefix <= 32; prefix += 1) {
    expect(parseCidr(`10.0.0.1/${formatAddress(netmaskOf(4, prefix))}`)?.prefix).toBe(prefix);
  }
});

test.each(['', '010.0.0.1', '10.1', '0x7f.0.0.1', '1.2.3.256', '1.2.3.4\n', '::01.2.3.4', '::1%'])(
  '%j is not an address',
  (text) => expect(parseAddress(text)).toBeUndefined(),
);

test('a target matches addresses by value, and passes over what is not one', () => {
  const grains = dict({ ipv4: ['bad', 7, '192.0.2.7'], ipv6: '2001:db8::1' });
  const targets = ['192.0.2.7', '192.0.2.0/29', '192.0.2.8/29', '2001:DB8:0::1', 'fe80::/10'];
  const matched = targets.map((target) => addressMatcher(target)(grains));
  expect(matched).toEqual([true, true, false, true, false]);
  expect(addressMatcher('0.0.0.0/0')(dict())).toBe(false);
  expect(() => addressMatcher('192.0.2.7/24')).toThrow('did you mean 192.0.2.0/24?');
});
