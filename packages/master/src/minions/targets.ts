import { randomInt } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { batches } from '@brine/common/async/batches.ts';
import type { Matcher } from '@brine/common/targeting/matcher.ts';
import { readStamps } from '../store/minions.ts';
import type { Database } from '../store/schema.ts';
import { candidatesAmong, judge, withinTime } from './candidates.ts';

const MINIONS_PER_TURN = 100;
const IDS_PER_TURN = 10_000;
const SLICE_MS = 20;
/** Each takes about 100 bytes for a minion. */
const MAX_RECENT_TARGETS = 16;

export interface Selection {
  readonly matched: string[];
  /** Minions that cannot be judged, as the master lacks the grains or pillar that the target reads. */
  readonly unjudged: string[];
}

/** By minion id: whether one target matched, and the version of the data that it was matched on. */
export type Verdicts = Map<string, { readonly stamp: string; readonly matches: boolean }>;

/** A cache of match results, for the targets that were last used. */
export class RecentVerdicts {
  readonly #byTarget = new Map<string, Verdicts>();

  /** `target` is all that the matcher was made from, as text. */
  of(target: string): Verdicts {
    const verdicts: Verdicts = this.#byTarget.get(target) ?? new Map();
    this.#byTarget.delete(target);
    const [oldest = target] = this.#byTarget.keys();
    if (this.#byTarget.size === MAX_RECENT_TARGETS) this.#byTarget.delete(oldest);
    this.#byTarget.set(target, verdicts);
    return verdicts;
  }
}

/** Visits each item, and leaves the main thread to others after every `SLICE_MS`. */
async function inSlices<T>(items: readonly T[], visit: (item: T) => void): Promise<void> {
  const left = items.toReversed();
  do {
    const end = performance.now() + SLICE_MS;
    withinTime(() => {
      for (let item; (item = left.pop()) !== undefined;) {
        visit(item);
        if (performance.now() > end) return;
      }
    });
    await nextTurn();
  } while (left.length > 0);
}

/**
 * Matches each of `ids` by its stored grains and pillar. A result in `earlier` is reused only while
 * the minion's stamp in the store is the same, so a change by any master is seen.
 */
export async function select(
  db: Database,
  { needs, matches }: Matcher,
  ids: readonly string[],
  earlier?: Verdicts,
): Promise<Selection> {
  const now = new Map<string, boolean>();
  const stamps = earlier?.size ? await readStamps(db) : undefined;
  for (const id of stamps ? ids : []) {
    const verdict = earlier?.get(id);
    if (verdict && verdict.stamp === stamps?.get(id)) now.set(id, verdict.matches);
  }
  const unknown = ids.filter((id) => !now.has(id));
  for (const batch of batches(unknown, needs.size > 0 ? MINIONS_PER_TURN : IDS_PER_TURN)) {
    // Minions without data are left out, or `not G@role:db` would match a database host.
    const candidates = await candidatesAmong(db, batch, needs);
    await inSlices(candidates, (minion) => {
      const verdict = judge(matches, minion);
      if (verdict === undefined) return;
      now.set(minion.id, verdict);
      earlier?.set(minion.id, { stamp: minion.stamp, matches: verdict });
    });
  }
  return { matched: ids.filter((id) => now.get(id)), unjudged: ids.filter((id) => !now.has(id)) };
}

/** `count` of `ids` at random, taking those that are `preferred` first. */
export function subsetOf(
  ids: readonly string[],
  count: number,
  preferred: (id: string) => boolean,
): string[] {
  return ids
    .map((id) => ({ id, rank: randomInt(2 ** 32) + (preferred(id) ? 0 : 2 ** 32) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, count)
    .map(({ id }) => id);
}
