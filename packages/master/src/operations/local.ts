import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { GateParts } from '../access/gate.ts';
import type { Principal } from '../access/principal.ts';
import { MasterClient } from '../client/master-client.ts';
import { Store } from '../store/store.ts';
import { switchToStoreOwner } from '../user.ts';

/** What a program on the master's host works with. It needs no running master to open. */
export interface LocalParts extends GateParts {
  readonly config: MasterConfig;
  readonly loaded: Loaded<MasterConfig>;
  readonly principal: Principal;
  readonly master: MasterClient;
}

/** Opens the store for the time of `work`. From here on, root runs as the master's user. */
export async function withLocalParts<T>(
  given: Pick<LocalParts, 'loaded' | 'log' | 'principal'>,
  work: (parts: LocalParts) => Promise<T>,
): Promise<T> {
  const { config } = given.loaded;
  await switchToStoreOwner(given.loaded);
  const store = await Store.open(config);
  const master = new MasterClient(config, given.principal);
  return work({ ...given, config, store, master }).finally(() => store.close());
}
