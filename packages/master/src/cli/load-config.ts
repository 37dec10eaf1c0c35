import type { Loaded, LoadOptions } from '@brine/common/config/load.ts';
import {
  checkMasterConfig,
  loadMasterConfig,
  masterShape,
  type MasterConfig,
} from '@brine/common/config/master.ts';
import { str } from '@brine/common/values/repr.ts';

/** Only a program that renders or runs something reads these, or the user's own keys. */
const KEYS_OF_WORK = [
  'ext_pillar',
  'master_tops',
  'vault',
  'reactor',
  'schedule',
  'proxy_password',
];

const isBasic = (key: string): boolean =>
  Object.hasOwn(masterShape, key) && !KEYS_OF_WORK.includes(key);

/** The keys that each kind of program reads. */
const USES = {
  all: () => true,
  store: isBasic,
  socket: (key: string) => isBasic(key) && key !== 'database_url',
};

/**
 * The master's config, with those `sdb://` addresses looked up that the program needs. So `brine`
 * works in a shell that lacks the daemon's variables, and while Vault is down.
 */
export async function loadConfigFor(
  need: keyof typeof USES,
  folder: string,
  options?: LoadOptions,
): Promise<Loaded<MasterConfig>> {
  const loaded = loadMasterConfig(folder, options);
  const uses: (key: string) => boolean = USES[need];
  if (!Array.from(loaded.raw.unresolved?.keys() ?? [], str).some(uses)) return loaded;
  const { resolveMasterAddresses } = await import('@brine/minion/context/master-addresses.ts');
  const raw = await resolveMasterAddresses(loaded, uses);
  return checkMasterConfig(loaded.config.config_dir, raw, options);
}
