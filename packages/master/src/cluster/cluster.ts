import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { MinionLink } from '../minions/link.ts';
import type { Presence } from '../minions/presence.ts';
import type { Database } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

/** The masters that share this one's store. On SQLite there is no other. */
export interface Cluster {
  /** Identifies this master process. It is new at each start. */
  readonly id: string;
  /** Whether there can be other masters. */
  readonly shared: boolean;
  /**
   * Notifies the other masters. `text` is at most 4 KB, and may be lost: the store is the truth.
   */
  tell(topic: string, text?: string): void;
  /** Subscribes to the other masters' notifications. Returns the function that unsubscribes. */
  listen(topic: string, hear: (text: string) => void): () => void;
  /**
   * The ids of the running masters, the oldest first. Work claimed by any other id may be adopted.
   */
  living(db: Database): Promise<string[]>;
  /** The minions that are connected to other masters, with the release that each runs. */
  elsewhere(db: Database, among?: readonly string[]): Promise<Map<string, string>>;
  /** Those of `among` that another master has, or had when it died a moment ago. */
  expected(db: Database, among: readonly string[]): Promise<Set<string>>;
  /** Registers `link` as the one for its minion's jobs. Fails if another host has the same key. */
  claim(link: MinionLink): Promise<void>;
  stop(): Promise<void>;
}

/** What all of a running master's work is built on. */
export interface ClusterParts {
  readonly config: MasterConfig;
  readonly log: Log;
  readonly store: Store;
  readonly presence: Presence;
  readonly cluster: Cluster;
}
