import type { Handlers } from '@brine/common/protocol/service.ts';
import type { eventsService } from '@brine/common/protocol/events.ts';
import type { Session } from '../sessions/session.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import type { eventsControl } from './control.ts';
import type { MasterParts } from '../parts.ts';
import { streamEvents } from './stream.ts';

export function startEvents(parts: MasterParts): {
  minion: Handlers<typeof eventsService, Session>;
  control: Handlers<typeof eventsControl, Caller>;
  stop(): Promise<void>;
} {
  return {
    minion: {},
    control: { listen: ({ tagmatch }, caller) => streamEvents(parts.events, tagmatch, caller) },
    stop: async () => {},
  };
}
