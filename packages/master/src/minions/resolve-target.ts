import { batches } from '@brine/common/async/batches.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { compileTarget, type Matcher } from '@brine/common/targeting/matcher.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { Publication, Target, Targeted } from '../control/service.ts';
import { acceptedIds } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import {
  approvedGrains,
  candidatesAmong,
  judge,
  readerMatches,
  withinTime,
  type Reader,
} from './candidates.ts';
import { RecentVerdicts, select } from './targets.ts';

type Parts = { readonly store: Store; readonly config: MasterConfig };

export interface ResolveOptions {
  /** The accepted ids. Without them, they are read from the store. */
  readonly accepted?: readonly string[];
  readonly verdicts?: RecentVerdicts;
  /** The minion whose pillar asks. It is judged by the grains of that compile. */
  readonly reader?: Reader | undefined;
}

/** Throws unless each of `ids` matches by its approved grains too. */
async function checkApproved(
  { store: { db }, config }: Parts,
  { matches, needs }: Matcher,
  ids: readonly string[],
): Promise<void> {
  const claimants: string[] = [];
  for (const batch of batches(ids)) {
    for (const minion of await candidatesAmong(db, batch, needs)) {
      const grains = await approvedGrains(db, minion, config.pillar_trust.grains);
      if (!withinTime(() => judge(matches, { ...minion, grains }))) claimants.push(minion.id);
    }
  }
  if (claimants.length === 0) return;
  throw new BadTarget(
    `the job holds a decrypted value, and its target matches ${someOf(claimants)} by grains that are not approved; target by id, or run 'brine-run pillar.approve'`,
  );
}

/** The accepted minions that match a target, by the data that they last gave. Throws `BadTarget`. */
export async function resolveTarget(
  parts: Parts,
  { target, targetType, delimiter, secrets }: Target & Pick<Publication, 'secrets'>,
  { accepted, verdicts, reader }: ResolveOptions = {},
): Promise<Targeted> {
  const { store, config } = parts;
  const matcher = compileTarget(target, targetType, { nodegroups: config.nodegroups, delimiter });
  const ids = accepted ?? (await acceptedIds(store.db));
  const key = JSON.stringify([target, targetType, delimiter]);
  const earlier = matcher.needs.size > 0 ? verdicts?.of(key) : undefined;
  const hasReader = await readerMatches(store.db, matcher, reader);
  const others = hasReader === undefined ? ids : ids.filter((id) => id !== reader?.id);
  const { matched, unjudged } = await select(store.db, matcher, others, earlier);
  if (hasReader && reader && others.length < ids.length) matched.push(reader.id);
  if (secrets && matcher.needs.has('grains')) await checkApproved(parts, matcher, matched);
  const known = targetType === 'list' ? new Set(ids) : undefined;
  const missing = known ? [...matcher.listed].filter((id) => !known.has(id)) : [];
  return { minions: matched.sort(compareText), missing, unjudged };
}
