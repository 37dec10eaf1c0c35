import type { MinionService } from '@brine/common/protocol/messages.ts';
import type { peerService } from '@brine/common/protocol/peers.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { JobParts } from '../jobs/publisher.ts';
import type { MinionLink } from '../minions/link.ts';
import { RenderPool } from '../render/pool.ts';
import { eventHandlers } from './events.ts';
import { fileHandlers } from './files/index.ts';
import { jobHandlers } from './jobs.ts';
import { mineHandlers } from './mine/index.ts';
import { minionDataSaver } from './minion-data.ts';
import { pillarHandlers } from './pillar/index.ts';
import { uploadHandlers } from './uploads/index.ts';
import { topsHandlers } from './tops.ts';
import { vaultHandlers } from './vault.ts';

/** All that a minion may ask, on any transport, except as a peer. Each answer is about the minion that asks. */
export function minionServices(
  parts: JobParts & { readonly renderPool: RenderPool },
): Handlers<Omit<MinionService, keyof typeof peerService>, MinionLink> {
  const save = minionDataSaver(parts.store);
  return {
    ...jobHandlers(parts, save),
    ...pillarHandlers(parts, save),
    ...fileHandlers(parts),
    ...eventHandlers(parts),
    ...mineHandlers(parts),
    ...uploadHandlers(parts.config),
    ...topsHandlers(parts),
    ...vaultHandlers(parts),
  };
}
