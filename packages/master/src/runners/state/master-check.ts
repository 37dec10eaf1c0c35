import { BadConfig, type Refusal } from '@brine/common/config/faults.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { placeInConfig } from '@brine/common/config/read.ts';
import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import { unusableMasterSettings, type MasterKnowledge } from '@brine/minion/context/embed.ts';
import { readGrants } from '../../access/peer-grants.ts';
import { parseReactions } from '../../render/reactor/parse.ts';
import { mastersReturnerFaults } from '../../returners/returners.ts';
import { findRunner } from '../run.ts';

export const MASTER_KNOWLEDGE: MasterKnowledge = {
  findRunner,
  returnerAndPeerFaults: async (loaded) => [
    ...(await mastersReturnerFaults(loaded)),
    ...peerFaults(loaded),
  ],
  parseReactions: (rendered, file) =>
    parseReactions(
      rendered,
      file,
      logTo('silent', () => {}),
    ),
};

function peerFaults({ config, raw }: Loaded<MasterConfig>): Refusal[] {
  return (['peer', 'peer_run'] as const).flatMap((key) => {
    try {
      readGrants(config, key);
      return [];
    } catch (error) {
      if (!isExpected(error)) throw error;
      return [{ message: messageOf(error), place: placeInConfig(raw, [key]) }];
    }
  });
}

/** Throws if the config has a setting that loads, but cannot work. */
export async function refuseUnusableSettings(loaded: Loaded<MasterConfig>): Promise<void> {
  const faults = await unusableMasterSettings(loaded, MASTER_KNOWLEDGE);
  if (faults.length > 0) throw new BadConfig(faults);
}
