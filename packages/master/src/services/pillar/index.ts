import { Limiter } from '@brine/common/async/limiter.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import { pillarService } from '@brine/common/protocol/pillar.ts';
import type { Answer, Ask, Handlers } from '@brine/common/protocol/service.ts';
import { dict } from '@brine/common/values/value.ts';
import type { EventParts } from '../../events/bus.ts';
import type { Requester } from '../../minions/link.ts';
import { RenderPool } from '../../render/pool.ts';
import { decodeMapping, reportedGrains, type SaveMinionData } from '../minion-data.ts';
import { Approvals, type Report } from './approvals.ts';

/**
 * Enough requests to keep the workers busy while others wait for the store. The rest of a fleet waits
 * before its approvals are read, so that they are current and take no memory.
 */
const REQUESTS_AT_ONCE = 128;

type PillarAsk = Ask<MinionService, 'pillar' | 'onDemandPillar' | 'explainPillar'>;

function reportOf(ask: PillarAsk, requester: Requester): Report {
  const { saltenv, pillarenv, override, fromModules } = ask;
  return {
    id: requester.id,
    grains: reportedGrains(ask.grains, requester),
    request: {
      saltenv,
      pillarenv,
      override: override && decodeMapping(override, 'override'),
      ...('ext' in ask && { ext: decodeMapping(ask.ext, 'ext') }),
    },
    standard: 'standard' in ask && ask.standard && override === null,
    fromModules,
    isCurrent: () => !requester.ended,
  };
}

/** Compiles a minion's pillar for it, within what is approved. */
export function pillarHandlers(
  parts: EventParts & { readonly renderPool: RenderPool },
  save: SaveMinionData,
): Handlers<typeof pillarService, Requester> {
  const { renderPool, events } = parts;
  const limiter = new Limiter(REQUESTS_AT_ONCE);
  const approvals = new Approvals(parts);

  /** One compile at a time for each minion: it cannot crowd the workers, and results are stored in order. */
  function inOrder<T>(
    ask: PillarAsk,
    requester: Requester,
    work: (report: Report) => Promise<T>,
  ): Promise<T> {
    return limiter.runInOrder(requester.id, () => {
      if (requester.ended) throw new BrineError('the session has ended');
      return work(reportOf(ask, requester));
    });
  }

  const compile = (
    ask: PillarAsk,
    requester: Requester,
  ): Promise<Answer<MinionService, 'pillar'>> =>
    inOrder(ask, requester, async (report) => {
      const { id, grains, standard } = report;
      const compiled = await approvals.guard(report, (subject) => renderPool.compile(subject));
      const { data, masked = data, errors, secrets } = compiled;
      if (data.length > MAX_PAYLOAD_BYTES) {
        throw new BrineError(`the pillar is over the limit of ${MAX_PAYLOAD_BYTES} bytes`);
      }
      if (standard) {
        await save(requester, { grains, pillar: errors.length === 0 ? masked : undefined });
        events.emit(`minion/refresh/${id}`, () => dict({ 'Minion data cache refresh': id }));
      }
      return { data, errors, secrets };
    });

  return {
    pillar: compile,
    onDemandPillar: compile,
    explainPillar: (ask, requester) =>
      inOrder(ask, requester, async (report) => {
        const { key, delimiter } = ask;
        const explained = await approvals.guard(report, (subject) =>
          renderPool.explain({ ...subject, key, delimiter }),
        );
        return explained.value;
      }),
  };
}
