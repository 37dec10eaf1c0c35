import type { MinionConfig } from '@brine/common/config/minion.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';

/** What the code that reads and changes a host needs from its job. */
export interface Host {
  readonly config: MinionConfig;
  /** The environment of the programs that this job starts. Changes end with the job. */
  readonly environment: Record<string, string | undefined>;
  readonly log: Log;
  readonly grains: { current(): Promise<Dict> };
  /** Set in the dry run of a custom state: its programs then see a read-only file system. */
  readonly readOnly?: boolean;
  /** Aborts when the work must stop. Pass it to every program that may hang. */
  readonly signal?: AbortSignal;
  /** A module's setting, such as `postgres.port`: from the config, grains or pillar, else `fallback`. */
  setting(key: string, fallback: Value): Promise<Value>;
  /** Tells whoever is waiting how far the job has got. */
  progress(text: string): void;
}

/**
 * Returns the local copy of a `salt://` or web address, or undefined if there is no such file. It
 * is a callback, so that a file is fetched only if it turns out to be needed.
 */
export type Fetch = (address: string) => Promise<TreeFile | undefined>;
