import { decode, encode } from '@brine/common/protocol/codec.ts';
import { Malformed } from '@brine/common/protocol/scan.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Requester } from '../minions/link.ts';
import { saveMinions, type GivenData } from '../store/minions.ts';
import type { Store } from '../store/store.ts';

const MAX_GRAINS_NODES = 200_000;

export function decodeMapping(bytes: Uint8Array, what: string): Dict {
  const data = decode(bytes, MAX_GRAINS_NODES);
  if (!(data instanceof Dict)) throw new Malformed(`${what}: expected a mapping`);
  return data;
}

/** Checks the grains that a minion reports, and gives them the id that its key proves. */
export function reportedGrains(bytes: Uint8Array, { id }: Requester): Uint8Array {
  const grains = decodeMapping(bytes, 'grains');
  return grains.get('id') === id ? bytes : encode(grains.set('id', id));
}

export type SaveMinionData = (requester: Requester, data: Omit<GivenData, 'id'>) => Promise<void>;

/** Stores the grains and pillar that targets read, unless the minion's session has ended meanwhile. */
export function minionDataSaver(store: Store): SaveMinionData {
  const saveAll = store.batched<[Requester, GivenData], void>(async (db, saves) => {
    await saveMinions(
      db,
      saves.filter(([{ ended }]) => !ended).map(([, data]) => data),
    );
    return [];
  });
  return (requester, data) => saveAll([requester, { ...data, id: requester.id }]);
}
