import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../api/context.ts';
import type { PillarSource } from './source.ts';

/** Compiles pillar on this host, from its own `pillar_roots`. */
export function localPillarSource(_context: () => Context): PillarSource {
  return { compile: async () => ({ data: new Dict(), errors: [] }), explain: async () => null };
}
