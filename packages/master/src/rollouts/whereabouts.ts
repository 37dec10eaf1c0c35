import type { MasterParts } from '../parts.ts';

export interface Whereabouts {
  /** To this master or to another. */
  readonly connected: Set<string>;
  /** Neither connected nor on their way, as minions are whose master has just started or died. */
  readonly absent: Set<string>;
}

export async function whereabouts(
  { presence, cluster, store }: Pick<MasterParts, 'presence' | 'cluster' | 'store'>,
  ids: readonly string[],
): Promise<Whereabouts> {
  const connected = new Set(ids.filter((id) => presence.ready(id)));
  if (connected.size === ids.length) return { connected, absent: new Set() };
  const others = (): string[] => ids.filter((id) => !connected.has(id));
  for (const id of (await cluster.elsewhere(store.db, others())).keys()) connected.add(id);
  const expected = await cluster.expected(store.db, others());
  const absent = others().filter((id) => !expected.has(id) && !presence.isArriving(id));
  return { connected, absent: new Set(absent) };
}
