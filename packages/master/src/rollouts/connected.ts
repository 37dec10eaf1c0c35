import type { MasterParts } from '../parts.ts';
import { batches } from '../store/store.ts';

/** Those of `ids` that are connected to this master or to another. */
export async function connectedAmong(
  { presence, cluster, store }: Pick<MasterParts, 'presence' | 'cluster' | 'store'>,
  ids: readonly string[],
): Promise<Set<string>> {
  const connected = new Set(ids.filter((id) => presence.ready(id)));
  for (const batch of batches(ids.filter((id) => !connected.has(id)))) {
    for (const id of (await cluster.elsewhere(store.db, batch)).keys()) connected.add(id);
  }
  return connected;
}
