import type { Caller } from '@brine/common/protocol/local-socket.ts';
import type { ClusterParts } from '../cluster/cluster.ts';
import { Reconciler } from '../cluster/reconciler.ts';
import type { RolloutNews } from '../control/rollouts.ts';
import { readReturn } from '../store/jobs.ts';
import { findRollout, NoSuchRollout, readLog } from './queries.ts';

const TOPIC = 'rollout news';

/** Streams rollouts' logs to those who watch them on this master. */
export class Watchers {
  readonly #reconcilers = new Set<Reconciler>();

  constructor(private readonly parts: ClusterParts) {}

  /** Has the watchers on every master look for new entries. */
  announce(): void {
    this.parts.cluster.tell(TOPIC);
    for (const reconciler of this.#reconcilers) reconciler.wake();
  }

  async watch(id: string, from: number, caller: Caller): Promise<void> {
    const { db } = this.parts.store;
    let next = from;
    let end: (known: boolean) => void;
    const ended = new Promise<boolean>((resolve) => (end = resolve));
    const reconciler = new Reconciler(this.parts, TOPIC, async () => {
      const rollout = await findRollout(db, id);
      if (!rollout || caller.signal.aborted) return end(rollout !== undefined);
      for await (const { entry } of readLog(db, id, next)) {
        if (caller.signal.aborted) return;
        const returned =
          entry.kind === 'returned' ? await readReturn(db, entry.jid, entry.id) : undefined;
        await caller.send({ entry, returned } satisfies RolloutNews);
        next += 1;
      }
      // With fewer entries than it had, it has just expired.
      if (rollout.ended !== null) end(next >= rollout.entries);
    });
    caller.signal.addEventListener('abort', () => end(true));
    this.#reconcilers.add(reconciler);
    const known = await ended;
    this.#reconcilers.delete(reconciler);
    await reconciler.stop();
    if (!known) throw new NoSuchRollout(id);
  }
}
