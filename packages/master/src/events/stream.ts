import { encode } from '@brine/common/protocol/codec.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import { TooCostly } from '@brine/common/regex/cost.ts';
import { globOrRegexMatcher } from '@brine/common/regex/glob-or-regex.ts';
import type { EventNews } from '../control/events.ts';
import type { EventBus } from './bus.ts';
import type { Relay } from './relay.ts';

/** How much a master holds for one listener that does not keep up. */
export const MAX_BACKLOG_BYTES = 32 * 2 ** 20;

export type SendNews = (news: EventNews) => void;

/** Subscribes to this master's events that match. Returns the function that unsubscribes. */
export function subscribeToNews(events: EventBus, tagmatch: string, tell: SendNews): () => void {
  const matches = globOrRegexMatcher(tagmatch);
  let fault: string | undefined;
  return events.subscribe({
    wants(tag) {
      try {
        return fault === undefined && matches(tag);
      } catch (error) {
        if (!(error instanceof TooCostly)) throw error;
        fault = error.message;
        tell({ kind: 'refused', reason: fault });
        return false;
      }
    },
    receive: (tag, data) => tell({ kind: 'event', tag, data: encode(data) }),
  });
}

/** Sends `caller` the events that match, until it hangs up or falls too far behind. */
export function streamEvents(
  events: EventBus,
  relay: Relay | undefined,
  tagmatch: string,
  caller: Caller,
): Promise<null> {
  return new Promise((resolve) => {
    const stops = [subscribeToNews(events, tagmatch, tell)];
    if (relay) stops.push(relay.add(tagmatch, tell));
    else tell({ kind: 'listening' });
    caller.signal.addEventListener('abort', end);
    if (caller.signal.aborted) end();

    function tell(news: EventNews): void {
      if (stops.length === 0) return;
      const behind = news.kind === 'behind' || caller.backlog > MAX_BACKLOG_BYTES;
      void caller.send(behind ? { kind: 'behind' } : news);
      if (behind || news.kind === 'refused') end();
    }

    function end(): void {
      for (const stop of stops.splice(0)) stop();
      resolve(null);
    }
  });
}
