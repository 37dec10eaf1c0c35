import { BadConfig, type Refusal } from '@brine/common/config/faults.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { placeInConfig } from '@brine/common/config/read.ts';
import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import {
  topsFaults,
  unusableMasterSettings,
  type MasterKnowledge,
} from '@brine/minion/context/embed.ts';
import { readGrants } from '../../access/peer-grants.ts';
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

/** What is wrong with `master_tops`, `peer` and `peer_run`. */
export async function topsAndPeerFaults({ config, raw }: Loaded<MasterConfig>): Promise<Refusal[]> {
  const at = (key: string, message: string): Refusal => ({
    message,
    place: placeInConfig(raw, [key]),
  });
  const faults = (await topsFaults(config)).map((text) =>
    at('master_tops', `master_tops: ${text}`),
  );
  for (const key of ['peer', 'peer_run'] as const) {
    try {
      readGrants(config, key);
    } catch (error) {
      if (!isExpected(error)) throw error;
      faults.push(at(key, messageOf(error)));
    }
  }
  return faults;
}

/** Throws if the config has a setting that loads, but cannot work. */
export async function refuseUnusableSettings(loaded: Loaded<MasterConfig>): Promise<void> {
  const faults = [
    ...(await unusableMasterSettings(loaded, MASTER_KNOWLEDGE)),
    ...(await topsAndPeerFaults(loaded)),
  ];
  if (faults.length > 0) throw new BadConfig(faults);
}
