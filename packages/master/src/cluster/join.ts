import { existsSync } from 'node:fs';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { sqliteFile } from '../store/store.ts';
import type { Cluster } from './cluster.ts';
import type { SharedSetup } from './shared.ts';
import { standalone } from './standalone.ts';

export async function joinCluster(
  config: MasterConfig,
  setup: Omit<SharedSetup, 'url'>,
): Promise<Cluster> {
  const url = config.database_url;
  if (!url) return standalone();
  // The new database has no keys yet, so the master would refuse every minion.
  if (existsSync(sqliteFile(config))) {
    throw new BrineError(
      `database_url is set, and ${sqliteFile(config)} is still here; ` +
        "run 'brine-run store.move', or remove the file if it is not wanted",
    );
  }
  return (await import('./shared.ts')).SharedCluster.join({ ...setup, url });
}
