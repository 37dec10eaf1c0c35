import { batches } from '@brine/common/async/batches.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { compileTarget, type Candidate } from '@brine/common/targeting/matcher.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { Target } from '../control/service.ts';
import type { EventParts } from '../events/bus.ts';
import { approvedGrains, candidatesAmong, withinTime } from '../minions/candidates.ts';
import type { RenderPool } from '../render/pool.ts';
import { approvedEnvironments, readApproval } from '../store/approvals.ts';

/**
 * A job that holds a secret must not go to a minion that only claims to match. Throws `BadTarget`
 * unless each of `ids` matches by its approved grains too, and by the pillar that those give.
 */
export async function checkApproved(
  { store: { db }, config, renderPool }: EventParts & { readonly renderPool: RenderPool },
  { target, targetType, delimiter }: Target,
  ids: readonly string[],
): Promise<void> {
  const { nodegroups, pillar_trust } = config;
  const { matches, needs } = compileTarget(target, targetType, { nodegroups, delimiter });

  /** The stored pillar may be of other grains or environments, so it is compiled afresh. */
  async function matchesByPillar(id: string, grains: Dict): Promise<boolean> {
    const approval = await readApproval(db, id);
    for (const environments of approval ? approvedEnvironments(approval) : []) {
      const request = resolveRequest(environments, config);
      const { data, errors } = await renderPool.compile({ id, grains: encode(grains), request });
      if (errors.length > 0) continue;
      const pillar = mapping.parse(decode(data));
      if (withinTime(() => matches({ id, grains, pillar }))) return true;
    }
    return false;
  }
  async function isApproved(minion: Candidate): Promise<boolean> {
    const grains = await approvedGrains(db, minion, pillar_trust.grains);
    if (needs.has('pillar')) return matchesByPillar(minion.id, grains);
    return withinTime(() => matches({ ...minion, grains }));
  }

  const claimants = new Set(needs.size > 0 ? ids : []);
  for (const batch of batches([...claimants])) {
    const minions = await candidatesAmong(db, batch, new Set(['grains']));
    await Promise.all(
      minions.map(async (one) => (await isApproved(one)) && claimants.delete(one.id)),
    );
  }
  if (claimants.size === 0) return;
  throw new BadTarget(
    `the job holds a decrypted value, and ${someOf([...claimants])} would not match its target by what is approved; target by id, or see 'brine-run state.check' and 'brine-run pillar.approve'`,
  );
}
