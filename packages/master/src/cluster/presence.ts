import type { ClusterParts } from './cluster.ts';

export interface ClusterPresence {
  /** To this master or to another. */
  readonly connected: Set<string>;
  /**
   * Neither connected nor expected. Minions are expected just after their master starts or dies.
   */
  readonly absent: Set<string>;
}

export async function presenceOf(
  { presence, cluster, store }: Pick<ClusterParts, 'presence' | 'cluster' | 'store'>,
  ids: readonly string[],
): Promise<ClusterPresence> {
  const connected = new Set(ids.filter((id) => presence.ready(id)));
  const others = ids.filter((id) => !connected.has(id));
  // Asked before anything is awaited: a minion that arrives meanwhile is no longer arriving.
  const absent = new Set(others.filter((id) => !presence.isArriving(id)));
  if (others.length === 0) return { connected, absent };
  for (const id of await cluster.expected(store.db, others)) absent.delete(id);
  for (const id of (await cluster.elsewhere(store.db, others)).keys()) {
    connected.add(id);
    absent.delete(id);
  }
  return { connected, absent };
}
