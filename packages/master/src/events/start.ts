import type { eventsService } from '@brine/common/protocol/events.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { ControlService } from '../control/service.ts';
import type { MasterParts } from '../parts.ts';
import { inheritCause } from '../reactor/queries.ts';
import { minionEvents } from '../services/events.ts';
import type { Session } from '../transports/brine/session.ts';
import { announcePresence } from './presence.ts';
import { Relay } from './relay.ts';
import { streamEvents } from './stream.ts';

export interface Eventing {
  readonly minion: Handlers<typeof eventsService, Session>;
  /** `publish` is here because a job may come of a reaction. */
  readonly control: Handlers<Pick<ControlService, 'listen' | 'emit' | 'publish'>, Caller>;
  stop(): Promise<void>;
}

const runIn = (tag: string): string | undefined =>
  /^salt\/(?:run|wheel)\/(\d{20})\//.exec(tag)?.[1];

export async function startEvents(parts: MasterParts): Promise<Eventing> {
  const { config, cluster, events, publisher } = parts;
  const relay = cluster.shared ? new Relay(parts) : undefined;
  const reactor =
    config.reactor.length > 0
      ? new (await import('../reactor/reactor.ts')).Reactor(parts)
      : undefined;
  const stopPresence = config.presence_events ? announcePresence(parts) : undefined;
  return {
    minion: minionEvents(parts),
    control: {
      listen: ({ tagmatch }, caller) => streamEvents(events, relay, tagmatch, caller),
      async emit(given, { cause }) {
        await Promise.all(
          given.map(({ tag, data }) => events.fire(tag, () => data, cause ?? runIn(tag))),
        );
        return null;
      },
      publish: (request, { cause }) =>
        publisher.publish(request, (db, jid) => inheritCause(db, cause, jid)),
    },
    async stop() {
      stopPresence?.();
      await Promise.all([relay?.stop(), reactor?.stop()]);
    },
  };
}
