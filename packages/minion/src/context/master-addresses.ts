// The `sdb://` addresses of a master's config. It is apart from embed.ts, since `brine` needs it and is
// built alone: that import would put a second copy of the whole minion into the pack.
import type { Loaded } from '@brine/common/config/load.ts';
import { checkMasterConfig, masterShape, type MasterConfig } from '@brine/common/config/master.ts';
import type { RawConfig } from '@brine/common/config/read.ts';
import { logTo, type Log } from '@brine/common/log/log.ts';
import { resolveAddresses } from '../secrets/sdb/config.ts';
import type { SdbHost } from '../secrets/sdb/driver.ts';
import { hostContext } from './host-context.ts';

/** The master as itself, with its own login to Vault. */
export function masterSdbHost(
  { config, opts }: Pick<Loaded<MasterConfig>, 'config' | 'opts'>,
  log: Log,
): SdbHost {
  return { ...hostContext(config, log), opts, environment: { ...process.env } };
}

export function resolveMasterAddresses(
  { config, raw }: Loaded<MasterConfig>,
  uses?: (key: string) => boolean,
): Promise<RawConfig> {
  const hostOf = (known: RawConfig): SdbHost =>
    masterSdbHost(
      checkMasterConfig(config.config_dir, known, { lenient: true }),
      logTo('silent', () => {}),
    );
  return resolveAddresses(raw, { hostOf, ownKeys: Object.keys(masterShape), uses });
}
