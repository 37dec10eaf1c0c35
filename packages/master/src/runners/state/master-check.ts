import { BadConfig } from '@brine/common/config/faults.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { logTo } from '@brine/common/log/log.ts';
import { unusableMasterSettings, type MasterKnowledge } from '@brine/minion/context/embed.ts';
import { parseReactions } from '../../render/reactor/parse.ts';
import { mastersReturnerFaults } from '../../returners/returners.ts';
import { findRunner } from '../run.ts';

export const MASTER_KNOWLEDGE: MasterKnowledge = {
  findRunner,
  returnerFaults: mastersReturnerFaults,
  parseReactions: (rendered, file) =>
    parseReactions(
      rendered,
      file,
      logTo('silent', () => {}),
    ),
};

/** Throws if the config has an external pillar, reactor map, scheduled job or returner that cannot work. */
export async function refuseUnusableSettings(loaded: Loaded<MasterConfig>): Promise<void> {
  const faults = await unusableMasterSettings(loaded, MASTER_KNOWLEDGE);
  if (faults.length > 0) throw new BadConfig(faults);
}
