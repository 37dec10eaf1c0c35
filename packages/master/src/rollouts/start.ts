import type { Caller } from '@brine/common/protocol/local-socket.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { rolloutsControl } from '../control/rollouts.ts';
import type { MasterParts } from '../parts.ts';
import { readPlan } from './queries.ts';
import { Supervisor } from './supervisor.ts';
import { Watchers } from './watch.ts';

export function startRollouts(parts: MasterParts): {
  control: Handlers<typeof rolloutsControl, Caller>;
  stop(): Promise<void>;
} {
  const watchers = new Watchers(parts);
  const supervisor = new Supervisor(parts, () => watchers.announce());
  return {
    control: {
      async startRollout(request, caller) {
        const { beginRollout } = await import('./begin.ts');
        // A commit that reports failure may still have stored it.
        return beginRollout(parts, request, caller).finally(() => supervisor.reconciler.wakeAll());
      },
      async describeRollout({ id }) {
        const { minions, view } = await readPlan(parts.store.db, id);
        return { targeted: minions.length, view };
      },
      watchRollout: ({ id, from }, caller) => watchers.watch(id, from, caller).then(() => null),
      rolloutChanged() {
        supervisor.reconciler.wakeAll();
        watchers.announce();
        return null;
      },
    },
    stop: () => supervisor.stop(),
  };
}
