import type { Value } from '../../values/value.ts';
import { WatchedDict } from '../../values/watched-dict.ts';

/** A pillar also depends on whether a grain is set, and on how many are. */
export class WatchedGrains extends WatchedDict {
  override has(name: Value): boolean {
    this.reading(name);
    return super.has(name);
  }

  override get size(): number {
    this.readingAll();
    return super.size;
  }
}
