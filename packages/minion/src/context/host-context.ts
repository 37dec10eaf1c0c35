import * as z from 'zod';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { minionShape } from '@brine/common/config/minion.ts';
import type { Log } from '@brine/common/log/log.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import type { MasterServices } from '../define/context.ts';
import type { HostContext } from './pillar-functions.ts';

/** The master's host, as the minion's code sees it. */
export function hostContext(
  config: MasterConfig,
  log: Log,
  onMaster: MasterServices = {},
): HostContext {
  return {
    config: { ...z.object(minionShape).parse({}), ...config, file_client: 'local' },
    log,
    tree: fileRoots(config),
    onMaster,
  };
}
