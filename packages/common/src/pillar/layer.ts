import { deepCopy } from '../values/copy.ts';
import { Dict } from '../values/value.ts';
import type { PillarOrigin, Step, Trace, Written } from './trace.ts';

/** `data` under a path of keys. */
function nest(keys: readonly string[], data: Dict): Dict {
  return keys.reduceRight((inner, key) => new Dict([[key, inner]]), data);
}

/** Pillar data that is being merged. Only under a `Trace` does it remember its sources. */
export class Layer {
  constructor(
    public data: Dict,
    readonly steps: Step[],
    /** The keys that includes will put it under. */
    private readonly under: readonly string[],
    private readonly trace: Trace | undefined,
  ) {}

  /**
   * A layer of one source. It is copied, since a merge would change values that YAML aliases share.
   */
  static of(
    written: Written,
    origin: PillarOrigin,
    trace: Trace | undefined,
    under: readonly string[] = [],
  ): Layer {
    const steps = trace ? [trace.step(origin, written, nest(under, written.value))] : [];
    return new Layer(deepCopy(written.value), steps, under, trace);
  }

  /** This layer as the file that includes it with `key` sees it. */
  nested(keys: readonly string[]): Layer {
    const under = this.under.slice(0, this.under.length - keys.length);
    return new Layer(nest(keys, this.data), this.steps, under, this.trace);
  }

  /** Takes in `later`. `merge` may change both mappings. */
  absorb(later: Layer, merge: (earlier: Dict, later: Dict) => Dict): this {
    const before = this.trace?.valueIn(nest(this.under, this.data));
    this.data = merge(this.data, later.data);
    if (this.trace) {
      this.trace.recordLosses(before, nest(this.under, this.data), this.steps, later.steps);
      this.steps.push(...later.steps);
    }
    return this;
  }
}
