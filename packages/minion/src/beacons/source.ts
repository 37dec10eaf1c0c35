import type { Log } from '@brine/common/log/log.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { BuiltInBeacon, OptionsOf } from '../define/beacons/options.ts';
import type { Context } from '../define/context.ts';
import type { OwnGrains } from '../define/grains.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { Minion } from '../jobs/minion.ts';
import type { MasterLink } from '../link/master-link.ts';

export interface BeaconsSetup {
  readonly id: string;
  readonly minion: Minion;
  readonly grains: OwnGrains;
  readonly jobs: Jobs;
  readonly link: MasterLink;
  readonly log: Log;
  commandLimits(own: true): Dict | undefined;
}

/** The most events of one beacon that wait at any one place. */
export const MAX_WAITING_EVENTS = 10_000;

/** Where a running beacon gets its events. Only a beacon that is being stopped gets overlapping calls. */
export interface Source {
  /** The events that are due. A `tag` in one is the end of that event's tag. */
  poll(): Promise<Dict[]>;
  /**
   * For a source that hears of things as they happen: takes in what has happened since the last
   * call, and keeps it for `poll` if it `isWanted`, which it must ask once, after it has read.
   */
  gather?(isWanted: () => boolean): Promise<void>;
  /** A state run has begun, and `poll` is not called until it has ended. */
  pause?(): Promise<void>;
  close?(): Promise<void>;
  /** Its events say how things are, so one that repeats adds nothing while the first still waits. */
  readonly samples?: boolean;
}

/** How a source tells of trouble that does not stop it. */
export interface Trouble {
  fault(message: string): void;
  lost(count: number): void;
}

export type OpenSource<Name extends BuiltInBeacon> = (
  options: OptionsOf<Name>,
  context: Context,
  trouble: Trouble,
) => Source | Promise<Source>;
