import type { Call } from '@brine/common/cli/arguments.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context, MasterServices } from '../define/context.ts';
import type { Grains } from '../define/grains.ts';
import { localPillarSource } from '../pillar/local-source.ts';
import { createPillar, NO_PILLAR } from '../pillar/pillar.ts';
import type { Kind } from '../sync/installed.ts';
import { syncExtensions } from '../sync/sync.ts';
import { createContext, optsOf } from './create-context.ts';
import { hostContext, masterId, syncMastersModules } from './embed.ts';
import { createGrains, type GrainsSetup } from './grains.ts';
import { runJob, type Result } from './run-job.ts';

export interface MasterRun extends MasterServices, Pick<Context, 'jid' | 'signal' | 'progress'> {
  readonly loaded: Loaded<MasterConfig>;
  readonly log: Log;
  /** Whether it has the pillar that the top file gives the master's id, or none. */
  readonly withPillar: boolean;
}

/** A reload must not read the config of a minion that shares the master's folder. */
function mastersGrains(setup: GrainsSetup): Grains {
  let held = createGrains(setup);
  const reload = (): Promise<Dict> => (held = createGrains(setup)).current();
  return { current: () => held.current(), reload, refresh: reload };
}

/** Runs `work` on the master's host, with the master's trees and config. */
export async function withMastersContext<T>(
  run: MasterRun,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const { loaded, log, withPillar, runner, fleet, ...hooks } = run;
  const id = await masterId(loaded.config);
  const host = hostContext(loaded.config, log, { runner, fleet });
  await syncMastersModules(host, 'states');
  const { config } = host;
  const opts = optsOf('salt-run', id, loaded.opts).set('file_client', 'local');
  const source = localPillarSource(() => context);
  const context: Context = createContext({
    ...host,
    ...hooks,
    id,
    opts,
    grains: mastersGrains({
      id,
      log,
      loaded: { ...loaded, config, opts },
      announce: async () => {},
    }),
    pillar: withPillar ? createPillar({ config, source, recompiles: false }) : NO_PILLAR,
    reportsToMaster: true,
  });
  return work(context).finally(() => context.extensions.close());
}

export const callOnMaster = (run: MasterRun, call: Call): Promise<Result> =>
  withMastersContext(run, (context) => runJob(context, [call]));

/** Fetches the master's own modules of one kind, and gives those that changed. */
export async function syncOnMaster(config: MasterConfig, log: Log, kind: Kind): Promise<string[]> {
  return (await syncExtensions(hostContext(config, log), kind, ['base'])).updated;
}
