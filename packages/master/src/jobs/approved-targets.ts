import { changedGrains } from '@brine/common/pillar/approval/changed-grains.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Target } from '../control/service.ts';
import type { EventParts } from '../events/bus.ts';
import { approvedGrains, candidatesAmong, withinTime } from '../minions/candidates.ts';
import type { RenderPool } from '../render/pool.ts';
import { readApproval } from '../store/approvals.ts';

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

  async function pillarOf(id: string, grains: Dict): Promise<Dict | undefined> {
    const request = resolveRequest((await readApproval(db, id))?.environments.first ?? {}, config);
    const { data, errors } = await renderPool.compile({ id, grains: encode(grains), request });
    return errors.length === 0 ? mapping.parse(decode(data)) : undefined;
  }
  async function isApproved(id: string): Promise<boolean> {
    const [minion] = await candidatesAmong(db, [id], new Set(['grains']));
    if (!minion) return false;
    const grains = await approvedGrains(db, minion, pillar_trust.grains);
    if (changedGrains(minion.grains, grains).length === 0) return true;
    const pillar = needs.has('pillar') ? await pillarOf(id, grains) : new Dict();
    return pillar !== undefined && withinTime(() => matches({ id, grains, pillar }));
  }

  const claimants: string[] = [];
  for (const id of needs.size > 0 ? ids : []) if (!(await isApproved(id))) claimants.push(id);
  if (claimants.length === 0) return;
  throw new BadTarget(
    `the job holds a decrypted value, and its target matches ${someOf(claimants)} by grains that are not approved; target by id, or run 'brine-run pillar.approve'`,
  );
}
