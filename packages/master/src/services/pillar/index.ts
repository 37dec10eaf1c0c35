import { Limiter } from '@brine/common/async/limiter.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import { pillarService } from '@brine/common/protocol/pillar.ts';
import type { Ask, Handlers } from '@brine/common/protocol/service.ts';
import { dict } from '@brine/common/values/value.ts';
import type { EventParts } from '../../events/bus.ts';
import type { Requester } from '../../minions/link.ts';
import { PillarPool } from '../../render/pool.ts';
import type { Approved } from '../../render/service.ts';
import { decodeMapping, reportedGrains, type SaveMinionData } from '../minion-data.ts';
import { Approvals, type Report } from './approvals.ts';

/** The rest of a fleet waits for pillar with its grains still encoded, in an eighth of the memory. */
const DECODED_AT_ONCE = 128;

function reportOf(
  ask: Ask<MinionService, 'pillar' | 'explainPillar'>,
  requester: Requester,
): Report {
  const { saltenv, pillarenv, fromModules } = ask;
  return {
    id: requester.id,
    grains: reportedGrains(ask.grains, requester),
    request: {
      saltenv,
      pillarenv,
      override: ask.override && decodeMapping(ask.override, 'override'),
    },
    standard: 'standard' in ask && ask.standard && ask.override === null,
    fromModules,
    isCurrent: () => !requester.ended,
  };
}

/** Compiles a minion's pillar for it, within what is approved. */
export function pillarHandlers(
  parts: EventParts & { readonly pillar: PillarPool },
  save: SaveMinionData,
): Handlers<typeof pillarService, Requester> {
  const { store, pillar, events } = parts;
  const limiter = new Limiter(DECODED_AT_ONCE);
  const approvals = new Approvals(store, parts.config);

  /** One compile at a time for each minion: it cannot crowd the workers, and results are stored in order. */
  function inTurn<T>(requester: Requester, compile: () => Promise<T>): Promise<T> {
    return limiter.runInOrder(requester.id, () => {
      if (requester.ended) throw new BrineError('the session has ended');
      return compile();
    });
  }

  return {
    pillar: (ask, requester) =>
      inTurn(requester, async () => {
        const report = reportOf(ask, requester);
        const { id, grains, request } = report;
        const compiled = await approvals.guard(report, (approved) =>
          pillar.compile({ id, grains }, request, approved),
        );
        const bytes = compiled.encoded;
        if (bytes.length > MAX_PAYLOAD_BYTES) {
          throw new BrineError(`the pillar is over the limit of ${MAX_PAYLOAD_BYTES} bytes`);
        }
        if (report.standard) {
          const stored = compiled.errors.length === 0 ? (compiled.masked ?? bytes) : undefined;
          await save(requester, { grains: encode(grains), pillar: stored });
          events.emit(`minion/refresh/${id}`, () => dict({ 'Minion data cache refresh': id }));
        }
        return { data: bytes, errors: compiled.errors, secrets: compiled.secrets };
      }),
    explainPillar: (ask, requester) =>
      inTurn(requester, async () => {
        const report = reportOf(ask, requester);
        const { id, grains, request } = report;
        const explain = (approved: Approved): ReturnType<typeof pillar.explain> =>
          pillar.explain({ id, grains }, request, ask, approved);
        return (await approvals.guard(report, explain)).value;
      }),
  };
}
