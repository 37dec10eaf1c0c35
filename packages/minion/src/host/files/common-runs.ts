import { remembered } from '@brine/common/values/remember.ts';

/** Lines that two texts share: `size` of them, from line `a` of one and line `b` of the other. */
export interface Run {
  readonly a: number;
  readonly b: number;
  readonly size: number;
}

/** Lines `a` up to `aEnd` of one text, and `b` up to `bEnd` of the other. */
export interface Region {
  readonly a: number;
  readonly aEnd: number;
  readonly b: number;
  readonly bEnd: number;
}

/** How many comparisons the quadratic search may make before `#central` takes over. */
const BUDGET = 5_000_000;

/** The indexes of each line. As in difflib, a long text's lines over 1% of it are left out. */
function indexLines(lines: readonly string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const [at, line] of lines.entries()) {
    remembered(places, line, () => []).push(at);
  }
  const limit = lines.length < 200 ? Infinity : Math.floor(lines.length / 100) + 1;
  for (const [line, found] of places) if (found.length > limit) places.delete(line);
  return places;
}

class RunFinder {
  #budget = BUDGET;
  readonly #places: Map<string, number[]>;

  constructor(
    private readonly before: readonly string[],
    private readonly after: readonly string[],
  ) {
    this.#places = indexLines(after);
  }

  #placesOf(a: number): readonly number[] {
    return this.#places.get(this.before[a] ?? '') ?? [];
  }

  #longest(region: Region): Run | undefined {
    let best: Run = { a: region.a, b: region.b, size: 0 };
    let sizes = new Map<number, number>();
    for (let a = region.a; a < region.aEnd; a += 1) {
      const places = this.#placesOf(a);
      this.#budget -= places.length + 1;
      if (this.#budget < 0) return undefined;
      const grown = new Map<number, number>();
      for (const b of places) {
        if (b < region.b || b >= region.bEnd) continue;
        const size = (sizes.get(b - 1) ?? 0) + 1;
        grown.set(b, size);
        if (size > best.size) best = { a: a - size + 1, b: b - size + 1, size };
      }
      sizes = grown;
    }
    return best;
  }

  /** A line near the middle that is unique in the new text. Splitting there costs n log n. */
  #central(region: Region): Run {
    const middle = (region.a + region.aEnd) >> 1;
    for (let step = 0; step < region.aEnd - region.a; step += 1) {
      const a = step % 2 ? middle - (step + 1) / 2 : middle + step / 2;
      const [b = -1, other] = this.#placesOf(a);
      if (other === undefined && b >= region.b && b < region.bEnd) return { a, b, size: 1 };
    }
    return { a: region.a, b: region.b, size: 0 };
  }

  find(region: Region): Run {
    const { before, after } = this;
    let { a, b, size } = this.#longest(region) ?? this.#central(region);
    while (a > region.a && b > region.b && before[a - 1] === after[b - 1]) {
      [a, b, size] = [a - 1, b - 1, size + 1];
    }
    const room = Math.min(region.aEnd - a, region.bEnd - b);
    while (size < room && before[a + size] === after[b + size]) size += 1;
    return { a, b, size };
  }
}

/**
 * What two texts share, in order, by Ratcliff and Obershelp's method: the longest run, then the
 * same on either side of it. A shortest edit script would cut hunks elsewhere than Salt does.
 */
export function commonRuns(before: readonly string[], after: readonly string[]): Run[] {
  const finder = new RunFinder(before, after);
  const runs: Run[] = [];
  const regions: Region[] = [{ a: 0, aEnd: before.length, b: 0, bEnd: after.length }];
  for (const region of regions) {
    const run = finder.find(region);
    if (run.size === 0) continue;
    runs.push(run);
    regions.push(
      { ...region, aEnd: run.a, bEnd: run.b },
      { ...region, a: run.a + run.size, b: run.b + run.size },
    );
  }
  return runs.sort((one, other) => one.a - other.a);
}
