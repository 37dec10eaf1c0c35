import type { PillarRequest } from '@brine/common/pillar/request.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

export interface Pillar {
  /** What all readers use: the held copy, compiled when first needed. Throws `BrokenPillar`. */
  current(request?: PillarRequest): Promise<Dict>;
  /** For `pillar.items`. Faults are listed under `_errors`. */
  fresh(request?: PillarRequest): Promise<Dict>;
  /** Compiles again and holds the result. On a fault it throws, and the last good copy stays. */
  refresh(): Promise<Dict>;
  /** Compiles again, to show where one key's value comes from. */
  explain(request: PillarRequest, key: string, delimiter: string): Promise<Value>;
  /** Makes the held copy a clean, standard pillar that another process compiled. */
  hold(data: Dict): void;
  /** The pillar of one state run: `current` gives `fresh(request)`, and `refresh` compiles that again. */
  pinned(request: PillarRequest): Pillar;
  /**
   * The same pillar, but `current` gives the data of the sources that worked, and does not throw.
   */
  evenIfBroken(): Pillar;
}
