import type { Dict } from '../values/value.ts';
import { BadTarget } from './compound.ts';

export function addressMatcher(target: string): (grains: Dict) => boolean {
  throw new BadTarget(`'${target}' is not an address or a network`);
}
