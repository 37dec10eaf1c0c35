import { messageOf } from '../errors/error.ts';
import { parseAddress } from '../network/address.ts';
import { contains, requireNetwork, type Cidr } from '../network/cidr.ts';
import type { Dict } from '../values/value.ts';
import { BadTarget } from './compound.ts';

function targetNetwork(target: string): Cidr {
  try {
    return requireNetwork(target);
  } catch (error) {
    throw new BadTarget(messageOf(error));
  }
}

/** Whether an address in the grain `ipv4` or `ipv6` is the target, or lies within it. */
export function addressMatcher(target: string): (grains: Dict) => boolean {
  const network = targetNetwork(target);
  return (grains) =>
    [grains.get(`ipv${network.version}`)].flat().some((item) => {
      const address = typeof item === 'string' ? parseAddress(item) : undefined;
      return address !== undefined && contains(network, address);
    });
}
