import { formatPlace, type Place } from '../errors/source-error.ts';
import type { TopEntry } from '../targeting/top-file.ts';
import type { Rendered } from '../template/scope.ts';
import { equals } from '../values/compare.ts';
import { deepCopy } from '../values/copy.ts';
import { child, keyFor, traverse } from '../values/traverse.ts';
import { Dict, type Value } from '../values/value.ts';

/** The mapping that one source gave, with the places of its keys if it has any. */
export interface Written extends Partial<Rendered> {
  readonly value: Dict;
}

export interface PillarOrigin {
  /** An SLS name, an external pillar's type, the config's `pillar` key, or the `pillar=` argument. */
  readonly kind: 'sls' | 'ext_pillar' | 'config' | 'override';
  readonly name: string;
  readonly strategy: string;
  readonly file?: string;
  /** The target that chose it, or the file that includes it. */
  readonly entry?: TopEntry;
  readonly includedBy?: Place;
}

/** A value that a merge replaced or removed. `path` leads to it from the traced key. */
export interface Loss {
  readonly path: readonly Value[];
  readonly value: Value;
  readonly from: Step | undefined;
}

/** What one source did to the traced key. */
export interface Step {
  readonly origin: PillarOrigin;
  readonly place: Place | undefined;
  /** Whether it sets the first key of the path, and so may replace the rest. */
  readonly near: boolean;
  readonly value: Value | undefined;
  readonly overrode: Loss[];
}

export function nameOf({ origin, place }: Step): string {
  return place ? formatPlace(place) : `${origin.kind} ${origin.name}`;
}

function isKept(before: Value, after: Value): boolean {
  if (!Array.isArray(before) || !Array.isArray(after)) return equals(before, after);
  // Joined lists keep the earlier items together, at one end.
  return [after.slice(0, before.length), after.slice(-before.length)].some((end) =>
    equals([...before], end),
  );
}

function* lost(
  before: Value,
  after: Value | undefined,
  path: Value[],
): Generator<[Value[], Value]> {
  if (before instanceof Dict && (before.size > 0 || after instanceof Dict)) {
    for (const [key, item] of before) {
      yield* lost(item, after instanceof Dict ? after.get(key) : undefined, [...path, key]);
    }
  } else if (after === undefined || !isKept(before, after)) yield [path, before];
}

/** Follows one key through a compile, for `pillar.explain`. */
export class Trace {
  constructor(readonly path: readonly string[]) {}

  valueIn(data: Dict): Value | undefined {
    const found = traverse(data, [...this.path]);
    return found === undefined ? undefined : deepCopy(found);
  }

  /** `data` is `written` as it will lie in the pillar. The place is that of the deepest key it has. */
  step(origin: PillarOrigin, written: Written, data: Dict): Step {
    let place: Place | undefined = origin.file === undefined ? undefined : { file: origin.file };
    let at: Value | undefined = data;
    for (const part of this.path) {
      const key = at instanceof Dict ? keyFor(at, part) : undefined;
      if (at instanceof Dict && key !== undefined) place = written.placeOf?.(at, key) ?? place;
      at = child(at, part);
      if (at === undefined) break;
    }
    const near = child(data, this.path[0] ?? '') !== undefined;
    return { origin, place, near, value: this.valueIn(data), overrode: [] };
  }

  /** Records which later source overrode which earlier source's values. */
  recordLosses(before: Value | undefined, merged: Dict, earlier: Step[], later: Step[]): void {
    if (before === undefined) return;
    for (const [path, value] of lost(before, this.valueIn(merged), [])) {
      const valueOf = (step: Step): Value | undefined =>
        step.value === undefined ? undefined : traverse(step.value, path);
      const setters = earlier.filter((step) => valueOf(step) !== undefined);
      const from = setters.findLast((s) => equals(valueOf(s) ?? null, value)) ?? setters.at(-1);
      const by =
        later.findLast((step) => valueOf(step) !== undefined) ??
        later.findLast((step) => step.near) ??
        later.at(-1);
      by?.overrode.push({ path, value, from });
    }
  }
}
