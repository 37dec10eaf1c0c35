import { conform } from '@brine/common/protocol/codec.ts';
import { serveLocal, type Caller } from '@brine/common/protocol/local-socket.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import { VERSION } from '@brine/common/version.ts';
import { operator, principalSchema, type Principal } from '../access/principal.ts';
import { connectionsElsewhere } from '../cluster/queries.ts';
import { controlService, controlSocket, type ControlService } from '../control/service.ts';
import { Operations, type OperationParts } from '../operations/operations.ts';
import { readPlan } from '../rollouts/queries.ts';

/**
 * Only the master's own user can open the socket, and that user may do anything. So a program is
 * believed when it says whom it acts for: the person behind sudo, or the reaction that started it.
 */
const principalOf = ({ sender }: Caller): Principal =>
  sender === undefined ? operator() : conform(principalSchema, sender);

const runIn = (tag: string): string | undefined =>
  /^salt\/(?:run|wheel)\/(\d{20})\//.exec(tag)?.[1];

const done = (): null => null;

export interface SocketParts extends OperationParts {
  readonly operations: Operations;
  reloadKeys(this: void): Promise<void>;
}

/** Serves the command-line programs. Gives the function that stops it. */
export function serveControlSocket(parts: SocketParts): Promise<() => void> {
  const { config, log, store, cluster, presence, events, publisher, rollouts, operations } = parts;
  const handlers: Handlers<ControlService, Caller> = {
    publish: (request, caller) => operations.publish(principalOf(caller), request),
    startRollout: (request, caller) =>
      operations.startRollout(principalOf(caller), request, caller.signal),
    watch: ({ jid }, caller) => operations.watchJob(principalOf(caller), jid, caller).then(done),
    watchRollout: ({ id, from }, caller) =>
      operations.watchRollout(principalOf(caller), id, from, caller).then(done),
    listen: ({ tagmatch }, caller) =>
      operations.listen(principalOf(caller), tagmatch, caller).then(done),

    // The rest are look-ups, or steps of a runner or key change that has passed the gate.
    preview: (target) => publisher.resolve(target),
    release: () => VERSION,
    present: async () =>
      new Map([
        ...(await cluster.elsewhere(store.db)),
        ...presence.everyReady().map(({ id, release }) => [id, release] as const),
      ]),
    async addresses() {
      const others = cluster.shared ? await connectionsElsewhere(store.db, cluster.id) : [];
      return new Map([
        ...others.filter(({ lives }) => lives).map((row) => [row.minion, row.address] as const),
        ...presence.everyReady().map(({ id, address }) => [id, address ?? null] as const),
      ]);
    },
    async describeRollout({ id }) {
      const { minions, view } = await readPlan(store.db, id);
      return { targeted: minions.length, view };
    },
    emit(given, caller) {
      const { cause, via } = principalOf(caller);
      const fired = given.map(({ tag, data }) =>
        events.fire(tag, () => data, { jid: cause ?? runIn(tag), via }),
      );
      return Promise.all(fired).then(done);
    },
    reloadKeys: () => parts.reloadKeys().then(done),
    rolloutChanged() {
      rollouts.changed();
      return null;
    },
  };
  return serveLocal(controlSocket(config), controlService, handlers, log);
}
