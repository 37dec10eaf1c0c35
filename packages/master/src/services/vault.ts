import { Limiter } from '@brine/common/async/limiter.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { withTrusted } from '@brine/common/pillar/approval/changed-grains.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { vaultService } from '@brine/common/protocol/vault.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Requester } from '../minions/link.ts';
import type { RenderPool } from '../render/pool.ts';
import type { Subject } from '../render/service.ts';
import { readApproval } from '../store/approvals.ts';
import { readMinions } from '../store/minions.ts';
import type { Store } from '../store/store.ts';

const REQUESTS_AT_ONCE = 128;

interface Parts {
  readonly config: MasterConfig;
  readonly store: Store;
}

const grainsIn = (bytes: Uint8Array | undefined): Dict =>
  bytes ? mapping.parse(decode(bytes)) : new Dict();

/** A minion with the grains and environments that are approved, whatever it has reported since. */
export async function approvedSubject({ config, store }: Parts, id: string): Promise<Subject> {
  const approval = await readApproval(store.db, id);
  const trusted = config.pillar_trust.grains;
  const [reported] = trusted.length > 0 ? await readMinions(store.db, [id], ['grains']) : [];
  const grains = withTrusted(grainsIn(approval?.grains), grainsIn(reported?.grains), trusted);
  const { saltenv = null, pillarenv = null } = approval?.environments.first ?? {};
  return { id, grains: encode(grains), request: { saltenv, pillarenv, override: null } };
}

export function vaultHandlers(
  parts: Parts & { readonly renderPool: RenderPool },
): Handlers<typeof vaultService, Requester> {
  const limiter = new Limiter(REQUESTS_AT_ONCE);
  return {
    // One at a time for each minion, so that it cannot crowd the workers.
    vault: (call, requester) =>
      limiter.runInOrder(requester.id, async () => {
        if (!parts.config.vault) throw new BrineError("the master's config has no vault");
        if (requester.ended) throw new BrineError('the session has ended');
        return parts.renderPool.vault({ ...(await approvedSubject(parts, requester.id)), call });
      }),
  };
}
