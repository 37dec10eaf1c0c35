import { messageOf } from '@brine/common/errors/error.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Database } from '../store/schema.ts';
import type { EventParts } from './bus.ts';
import { lastAnnounced, noteAnnounced } from './queries.ts';

const MAX_POLL_MS = 5000;

/**
 * Fires `salt/presence/change` and `salt/presence/present`, for the minions of all masters. The
 * store holds what was last announced, so each happens once. Gives the function that stops it.
 */
export function announcePresence(parts: EventParts): () => void {
  const { config, store, cluster, presence, events, log } = parts;
  const intervalMs = config.loop_interval * 1000;
  const pollMs = Math.min(intervalMs, MAX_POLL_MS);
  /** A minion counts as lost only after two polls, as it may be moving between masters. */
  let missed = new Set<string>();

  async function announce(db: Database, here: ReadonlySet<string>): Promise<Set<string>> {
    const last = await lastAnnounced(db);
    const before = new Set(last.minions);
    const absent = [...before].filter((id) => !here.has(id));
    const lost = new Set(absent.filter((id) => missed.has(id) && !presence.isArriving(id)));
    const added = [...here].filter((id) => !before.has(id)).sort(compareText);
    const present = [...before, ...added].filter((id) => !lost.has(id)).sort(compareText);
    const changed = added.length + lost.size > 0;
    const due = Math.abs(Date.now() - last.listed) > intervalMs - pollMs / 2;
    if (changed)
      await events.record(db, 'salt/presence/change', () => dict({ new: added, lost: [...lost] }));
    if (changed || due) {
      await events.record(db, 'salt/presence/present', () => dict({ present }));
      await noteAnnounced(db, present);
    }
    return new Set(absent);
  }

  async function poll(): Promise<void> {
    const [oldest] = await cluster.living(store.db);
    if (oldest !== cluster.id) return missed.clear();
    const elsewhere = await cluster.elsewhere(store.db);
    const here = new Set([...presence.everyReady().map(({ id }) => id), ...elsewhere.keys()]);
    missed = await store.write((db) => announce(db, here));
  }

  const timer = setInterval(
    () => void poll().catch((error) => log.error(`presence events: ${messageOf(error)}`)),
    pollMs,
  );
  return () => clearInterval(timer);
}
