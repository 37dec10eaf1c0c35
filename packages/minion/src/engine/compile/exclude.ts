import { globMatcher } from '@brine/common/text/glob.ts';
import type { Value } from '@brine/common/values/value.ts';
import { referencesIn } from '../order/reference.ts';
import type { Declaration } from './declaration.ts';

export type Exclusion = (declaration: Declaration) => boolean;

/** An entry is `id: ID`, `sls: GLOB`, or such a glob alone. */
export function exclusionOf(excludes: Value[]): Exclusion {
  const entries = referencesIn(excludes);
  const ids = new Set(entries.filter((e) => e.by === 'id' && !e.bare).map((e) => e.pattern));
  const files = entries.filter((e) => e.by === 'sls' || e.bare).map((e) => globMatcher(e.pattern));
  return ({ id, sls }) => ids.has(id) || files.some((matches) => matches(sls));
}
