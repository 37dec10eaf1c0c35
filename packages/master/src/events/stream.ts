import { BrineError } from '@brine/common/errors/error.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import { globOrRegexMatcher } from '@brine/common/text/glob-or-regex.ts';
import type { EventBus } from './bus.ts';
import type { EventNews } from './control.ts';

/** How much the master holds for one listener that does not keep up. */
export const MAX_BACKLOG_BYTES = 32 * 2 ** 20;

/** Sends `caller` the events that match, until it hangs up or falls too far behind. */
export function streamEvents(events: EventBus, tagmatch: string, caller: Caller): Promise<null> {
  return new Promise((resolve, reject) => {
    const tell = (news: EventNews): void => {
      if (caller.backlog <= MAX_BACKLOG_BYTES) return void caller.send(news);
      stop();
      reject(
        new BrineError(
          `this listener fell more than ${MAX_BACKLOG_BYTES / 2 ** 20} MB behind, so the master stopped sending it events`,
        ),
      );
    };
    const stop = events.subscribe({
      wants: globOrRegexMatcher(tagmatch),
      receive: (tag, data) => tell({ kind: 'event', tag, data }),
    });
    caller.signal.addEventListener('abort', () => {
      stop();
      resolve(null);
    });
    tell({ kind: 'listening' });
  });
}
