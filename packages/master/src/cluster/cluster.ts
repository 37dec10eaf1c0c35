import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { MinionLink } from '../minions/link.ts';
import type { Presence } from '../minions/presence.ts';
import type { Database } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

/** The masters that share this one's store. On SQLite there is no other. */
export interface Cluster {
  /** One run of this master. */
  readonly id: string;
  /** Whether there can be other masters. */
  readonly shared: boolean;
  /** Has the other masters' listeners hear `text`, of at most 4 KB. It is a hint, and may be lost. */
  tell(topic: string, text?: string): void;
  /** Hears what other masters tell. Gives the function that stops it. */
  listen(topic: string, hear: (text: string) => void): () => void;
  /** The ids of the masters that are running, the oldest first. Work that another had claimed is free. */
  living(db: Database): Promise<string[]>;
  /** The minions that are connected to other masters, with the release that each runs. */
  elsewhere(db: Database, among?: readonly string[]): Promise<Map<string, string>>;
  /** Those of `among` that another master has, or had when it died a moment ago. */
  expected(db: Database, among: readonly string[]): Promise<Set<string>>;
  /** Makes this the link that takes its minion's jobs. It fails if another host holds that place. */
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
