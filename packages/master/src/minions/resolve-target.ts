import type { MasterConfig } from '@brine/common/config/master.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { Target, Targeted } from '../control/service.ts';
import { acceptedIds } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import { readerMatches, type Reader } from './candidates.ts';
import { RecentVerdicts, select } from './targets.ts';

export interface ResolveOptions {
  /** The accepted ids. Without them, they are read from the store. */
  readonly accepted?: readonly string[];
  readonly verdicts?: RecentVerdicts;
  /** The minion whose pillar asks. It is judged by the grains of that compile. */
  readonly reader?: Reader | undefined;
}

/** The accepted minions that match a target, by the data that they last gave. Throws `BadTarget`. */
export async function resolveTarget(
  { store, config }: { readonly store: Store; readonly config: MasterConfig },
  { target, targetType, delimiter }: Target,
  { accepted, verdicts, reader }: ResolveOptions = {},
): Promise<Targeted> {
  const matcher = compileTarget(target, targetType, { nodegroups: config.nodegroups, delimiter });
  const ids = accepted ?? (await acceptedIds(store.db));
  const key = JSON.stringify([target, targetType, delimiter]);
  const earlier = matcher.needs.size > 0 ? verdicts?.of(key) : undefined;
  const hasReader = await readerMatches(store.db, matcher, reader);
  const others = hasReader === undefined ? ids : ids.filter((id) => id !== reader?.id);
  const { matched, unjudged } = await select(store.db, matcher, others, earlier);
  if (hasReader && reader && others.length < ids.length) matched.push(reader.id);
  const known = targetType === 'list' ? new Set(ids) : undefined;
  const missing = known ? [...matcher.listed].filter((id) => !known.has(id)) : [];
  return { minions: matched.sort(compareText), missing, unjudged };
}
