import { setTimeout as wait } from 'node:timers/promises';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { conform, decode } from '@brine/common/protocol/codec.ts';
import { MAX_EVENT_NODES, type eventsService } from '@brine/common/protocol/events.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { EventParts } from '../events/bus.ts';
import { isUnderWay, noteFired } from '../events/queries.ts';
import type { Requester } from '../minions/link.ts';
import { retryWhileStoreIsDown } from '../store/retry.ts';
import type { Database } from '../store/schema.ts';

const [PER_SECOND, BURST] = [100, 1000];
const PACE_MS = 100;

const MASTERS_TAGS =
  /^(salt\/(auth|batch|job|key|presence|reactors?|returners|rollouts?|run|wheel)(\/|$)|minion\/refresh\/|(minion_start|_salt_error|\d{20})$)/;
/** Tags that name the minion that they are about. */
const MINIONS_TAGS = /^salt\/(?:minion|beacon|state_result\/[^/]*)\/([^/]*)/;
const PROGRESS_TAGS = /^salt\/job\/\d{20}\/prog\/([^/]*)\/\d+$/;

function mayFire(id: string, tag: string): boolean {
  const [, named] = PROGRESS_TAGS.exec(tag) ?? MINIONS_TAGS.exec(tag) ?? [];
  return named === undefined ? !MASTERS_TAGS.test(tag) : named === id;
}

/** Fires the events that minions send. */
export function eventHandlers({
  store,
  events,
}: EventParts): Handlers<typeof eventsService, Requester> {
  const buckets = new Map<string, TokenBucket>();

  /** Past its rate a minion waits, so that a long state run loses no event. */
  async function turnOf(requester: Requester): Promise<void> {
    const bucket = buckets.get(requester.id) ?? new TokenBucket(PER_SECOND, BURST);
    buckets.set(requester.id, bucket);
    while (!bucket.take()) {
      if (requester.ended) throw new BrineError('the session has ended');
      await wait(PACE_MS);
    }
  }

  return {
    async event({ token, tag, fields, jid, fromBeacon }, requester) {
      const { id } = requester;
      if (!mayFire(id, tag))
        throw new BrineError(`the tag '${tag}' is the master's, or another minion's`);
      if (!events.isWanted(tag)) return null;
      // Decoded now so that the time counts against the minion's quota, and again later to hold no
      // memory while it waits.
      const given = (): Dict => conform(mapping, decode(fields, MAX_EVENT_NODES));
      given();
      await turnOf(requester);
      const own = dict(fromBeacon ? { id } : { id, tag, cmd: '_minion_event' });
      const build = (): Dict => new Dict([...own, ...given(), ...own]);
      async function fireOnce(db: Database): Promise<void> {
        if (!(await noteFired(db, id, token))) return;
        const cause = jid !== null && (await isUnderWay(db, jid, id)) ? jid : undefined;
        await events.record(db, tag, build, cause, jid ?? undefined);
      }
      await retryWhileStoreIsDown(requester, () => store.write(fireOnce));
      return null;
    },
  };
}
