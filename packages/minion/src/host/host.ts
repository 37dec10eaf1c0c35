import type { MinionConfig } from '@brine/common/config/minion.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';

/** All that the code which reads and changes a host may use of the job that it works for. */
export interface Host {
  readonly config: MinionConfig;
  /** The environment of the programs that this job starts. Changes end with the job. */
  readonly environment: Record<string, string | undefined>;
  readonly log: Log;
  readonly grains: { current(): Promise<Dict> };
  /** A tree's own state is in a dry run, so the programs that it starts can change no file. */
  readonly readOnly?: boolean;
  /** Aborts when the work must stop. Pass it to every program that may hang. */
  readonly signal?: AbortSignal;
  /** A module's setting, such as `postgres.port`: from the config, grains or pillar, else `fallback`. */
  setting(key: string, fallback: Value): Promise<Value>;
  /** Tells whoever is waiting how far the job has got. */
  progress(text: string): void;
}

/**
 * Gives the local copy of the file at a `salt://` or web address, or undefined if there is none.
 * A caller passes one in where only the work itself shows whether the file is needed.
 */
export type Fetch = (address: string) => Promise<TreeFile | undefined>;
