import { KeyedQueue } from '@brine/common/async/keyed-queue.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import type { jobService, MinionService } from '@brine/common/protocol/messages.ts';
import type { pillarService } from '@brine/common/protocol/pillar.ts';
import { Malformed } from '@brine/common/protocol/scan.ts';
import type { Ask, Handlers } from '@brine/common/protocol/service.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { MasterParts } from '../parts.ts';
import type { Approved } from '../render/task.ts';
import { Turns } from '../render/turns.ts';
import { lacksPillar, saveMinions, type GivenData } from '../store/minions.ts';
import type { Session } from '../transports/brine/session.ts';
import { Approvals, type Report } from './pillar/approvals.ts';

const MAX_GRAINS_NODES = 200_000;
/** The rest of a fleet waits for pillar with its grains still encoded, in an eighth of the memory. */
const DECODED_AT_ONCE = 128;

function mappingIn(bytes: Uint8Array, what: string): Dict {
  const data = decode(bytes, MAX_GRAINS_NODES);
  if (!(data instanceof Dict)) throw new Malformed(`${what}: expected a mapping`);
  return data;
}

/** A minion's claim about itself, but for its id, which is the session's. */
const claimedGrains = (bytes: Uint8Array, { id }: Session): Dict =>
  mappingIn(bytes, 'grains').set('id', id);

function reportOf(ask: Ask<MinionService, 'pillar' | 'explainPillar'>, session: Session): Report {
  const { saltenv, pillarenv, fromModules } = ask;
  return {
    id: session.id,
    grains: claimedGrains(ask.grains, session),
    request: { saltenv, pillarenv, override: ask.override && mappingIn(ask.override, 'override') },
    standard: 'standard' in ask && ask.standard && ask.override === null,
    fromModules,
    isCurrent: () => !session.ended,
  };
}

function asDaemon(session: Session): Session {
  if (session.role !== 'daemon') throw new Malformed('only a daemon takes jobs');
  return session;
}

/** What the master does for a minion. Each answer is about the session's own minion alone. */
export function minionHandlers(
  parts: MasterParts,
): Handlers<typeof jobService & typeof pillarService, Session> {
  const { store, cluster, pillar, events } = parts;
  const { offers, reports } = parts.dispatcher;
  const admissions = new Turns({
    ordinary: DECODED_AT_ONCE,
    total: DECODED_AT_ONCE,
    slowAfterMs: 1000,
  });
  const compiles = new KeyedQueue();
  const approvals = new Approvals(store, parts.config);

  /** One compile at a time for each minion: it cannot crowd the workers, and results are stored in order. */
  function inTurn<T>(session: Session, compile: () => Promise<T>): Promise<T> {
    return compiles.run(session.id, () =>
      admissions.take(() => {
        if (session.ended) throw new BrineError('the session has ended');
        return compile();
      }),
    );
  }

  const saveAll = store.batched<[Session, GivenData], void>(async (db, saves) => {
    await saveMinions(
      db,
      saves.filter(([session]) => !session.ended).map(([, data]) => data),
    );
    return [];
  });
  const save = (session: Session, data: Omit<GivenData, 'id'>): Promise<void> =>
    saveAll([session, { ...data, id: session.id }]);

  return {
    async ready({ grains, jids, start, hasPillar }, session) {
      if (!asDaemon(session).ready) await cluster.claim(session);
      await save(session, { grains: encode(claimedGrains(grains, session)) });
      await offers.welcome(session, new Set(jids), start);
      return hasPillar ? lacksPillar(store.db, session.id) : null;
    },
    started: ({ jid }, session) => reports.started(asDaemon(session), jid).then(() => null),
    late: ({ jid }, session) => reports.late(asDaemon(session), jid).then(() => null),
    return: ({ jid, ...rest }, session) =>
      reports.returned(asDaemon(session), jid, rest).then(() => null),
    progress({ jid, text }, session) {
      reports.progress(asDaemon(session), jid, text);
      return null;
    },

    pillar: (ask, session) =>
      inTurn(session, async () => {
        const report = reportOf(ask, session);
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
          await save(session, { grains: encode(grains), pillar: stored });
          events.emit(`minion/refresh/${id}`, () => dict({ 'Minion data cache refresh': id }));
        }
        return { data: bytes, errors: compiled.errors, secrets: compiled.secrets };
      }),
    explainPillar: (ask, session) =>
      inTurn(session, async () => {
        const report = reportOf(ask, session);
        const { id, grains, request } = report;
        const explain = (approved: Approved): ReturnType<typeof pillar.explain> =>
          pillar.explain({ id, grains }, request, ask, approved);
        return (await approvals.guard(report, explain)).value;
      }),
  };
}
