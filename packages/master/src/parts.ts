import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Cluster } from './cluster/cluster.ts';
import type { EventBus } from './events/bus.ts';
import type { Dispatcher } from './jobs/dispatcher.ts';
import type { Publisher } from './jobs/publisher.ts';
import type { Keyring } from './keys/keyring.ts';
import type { Presence } from './minions/presence.ts';
import type { PillarPool } from './render/pool.ts';
import type { Store } from './store/store.ts';

/** The core of a running master, on which events, the mine, schedules and rollouts are built. */
export interface MasterParts {
  readonly loaded: Loaded<MasterConfig>;
  readonly config: MasterConfig;
  readonly log: Log;
  readonly store: Store;
  readonly cluster: Cluster;
  readonly events: EventBus;
  readonly keyring: Keyring;
  readonly presence: Presence;
  readonly dispatcher: Dispatcher;
  readonly publisher: Publisher;
  readonly pillar: PillarPool;
}
