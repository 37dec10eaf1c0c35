import type { Loaded, LoadOptions } from '@brine/common/config/load.ts';
import type { MinionConfig } from '@brine/common/config/minion.ts';

/** The config with its `sdb://` addresses looked up. One that has none loads no more code. */
export async function withAddresses(
  loaded: Loaded<MinionConfig>,
  options?: LoadOptions,
): Promise<Loaded<MinionConfig>> {
  if (!loaded.raw.unresolved) return loaded;
  return (await import('../link/resolve-config.ts')).resolveMinionConfig(loaded, options);
}
