import { randomInt } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { decode } from '@brine/common/protocol/codec.ts';
import type { Matcher } from '@brine/common/targeting/matcher.ts';
import { Dict } from '@brine/common/values/value.ts';
import { readMinions, type MinionData } from '../store/minions.ts';
import type { Database } from '../store/schema.ts';
import { batches } from '../store/store.ts';

const MINIONS_PER_TURN = 200;
const NO_DATA = new Dict();

export interface Selection {
  readonly matched: string[];
  /** Minions that cannot be judged, as the master lacks the grains or pillar that the target reads. */
  readonly unjudged: string[];
}

function mappingIn(bytes: Uint8Array | null | undefined): Dict {
  const data = bytes ? decode(bytes) : NO_DATA;
  return data instanceof Dict ? data : NO_DATA;
}

/** Holds a target against each of `ids`, with the data that the minions last gave. */
export async function select(
  db: Database,
  matcher: Matcher,
  ids: readonly string[],
): Promise<Selection> {
  const columns = [...matcher.needs];
  const matches = ({ id, grains, pillar }: MinionData): boolean =>
    matcher.matches({ id, grains: mappingIn(grains), pillar: mappingIn(pillar) });
  if (columns.length === 0) return { matched: ids.filter((id) => matches({ id })), unjudged: [] };

  const matched: string[] = [];
  const unjudged = new Set(ids);
  for (const batch of batches(ids, MINIONS_PER_TURN)) {
    for (const minion of await readMinions(db, batch, columns)) {
      // On no data, `not G@role:db` would match a database.
      if (columns.some((column) => !minion[column])) continue;
      unjudged.delete(minion.id);
      if (matches(minion)) matched.push(minion.id);
    }
    await nextTurn();
  }
  return { matched, unjudged: [...unjudged] };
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
