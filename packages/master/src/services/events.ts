import { setTimeout as wait } from 'node:timers/promises';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { conform, decode } from '@brine/common/protocol/codec.ts';
import { MAX_EVENT_NODES, type eventsService } from '@brine/common/protocol/events.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { isUnderWay, noteFired } from '../events/queries.ts';
import type { MasterParts } from '../parts.ts';
import { retryWhileStoreIsDown } from '../store/retry.ts';
import type { Database } from '../store/schema.ts';
import type { Session } from '../transports/brine/session.ts';

const [PER_SECOND, BURST] = [100, 1000];
const PACE_MS = 100;

const MASTERS_TAGS =
  /^(salt\/(auth|batch|job|key|presence|reactors?|rollouts?|run|wheel)(\/|$)|minion\/refresh\/|(minion_start|_salt_error|\d{20})$)/;
/** Tags that name the minion that they are about. */
const MINIONS_TAGS = /^salt\/(?:minion|beacon|state_result\/[^/]*)\/([^/]*)/;
const PROGRESS_TAGS = /^salt\/job\/\d{20}\/prog\/([^/]*)\/\d+$/;

function mayFire(id: string, tag: string): boolean {
  const [, named] = PROGRESS_TAGS.exec(tag) ?? MINIONS_TAGS.exec(tag) ?? [];
  return named === undefined ? !MASTERS_TAGS.test(tag) : named === id;
}

/** Fires the events that minions send. */
export function minionEvents({
  store,
  events,
}: MasterParts): Handlers<typeof eventsService, Session> {
  const buckets = new Map<string, TokenBucket>();

  /** Past its rate a minion waits, so that a long state run loses no event. */
  async function turnOf(session: Session): Promise<void> {
    const bucket = buckets.get(session.id) ?? new TokenBucket(PER_SECOND, BURST);
    buckets.set(session.id, bucket);
    while (!bucket.take()) {
      if (session.ended) throw new BrineError('the session has ended');
      await wait(PACE_MS);
    }
  }

  return {
    async event({ token, tag, fields, jid }, session) {
      const { id } = session;
      if (!mayFire(id, tag))
        throw new BrineError(`the tag '${tag}' is the master's, or another minion's`);
      if (!events.isWanted(tag)) return null;
      // Decoded at once, the time counts against the minion's share. It is not held while waiting.
      const given = (): Dict => conform(mapping, decode(fields, MAX_EVENT_NODES));
      given();
      await turnOf(session);
      const own = dict({ id, tag, cmd: '_minion_event' });
      const build = (): Dict => new Dict([...own, ...given(), ...own]);
      async function fireOnce(db: Database): Promise<void> {
        if (!(await noteFired(db, id, token))) return;
        const cause = jid !== null && (await isUnderWay(db, jid, id)) ? jid : undefined;
        await events.record(db, tag, build, cause, jid ?? undefined);
      }
      await retryWhileStoreIsDown(session, () => store.write(fireOnce));
      return null;
    },
  };
}
