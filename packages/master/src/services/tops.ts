import { Limiter } from '@brine/common/async/limiter.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { topsService } from '@brine/common/protocol/tops.ts';
import type { Requester } from '../minions/link.ts';
import type { RenderPool } from '../render/pool.ts';
import { reportedGrains } from './minion-data.ts';

const REQUESTS_AT_ONCE = 128;

/** The grains need no approval, since every minion may read the whole state tree. */
export function topsHandlers(parts: {
  readonly config: MasterConfig;
  readonly renderPool: RenderPool;
}): Handlers<typeof topsService, Requester> {
  const limiter = new Limiter(REQUESTS_AT_ONCE);
  return {
    // One at a time for each minion, so that it cannot crowd the workers.
    masterTops: ({ grains, saltenv }, requester) =>
      limiter.runInOrder(requester.id, async () => {
        if (parts.config.master_tops.size === 0) return new Map<string, string[]>();
        if (requester.ended) throw new BrineError('the session has ended');
        const request = { saltenv, pillarenv: null, override: null };
        return parts.renderPool.tops({
          id: requester.id,
          grains: reportedGrains(grains, requester),
          request,
        });
      }),
  };
}
