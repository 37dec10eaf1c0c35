import type { Loaded } from '@brine/common/config/load.ts';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import type { Log } from '@brine/common/log/log.ts';
import { Dict } from '@brine/common/values/value.ts';

export interface Grains {
  /** Collected when first asked for, then held. */
  current(): Promise<Dict>;
  /** Collects afresh. */
  reload(): Promise<Dict>;
  /** `reload`, and then the daemon, the master's targeting and pillar follow. */
  refresh(): Promise<Dict>;
}

export interface GrainsSetup {
  readonly id: string;
  readonly loaded: Loaded<MinionConfig>;
  readonly log: Log;
  /** Resolves when all that depends on the grains has followed a `refresh`. */
  announce(): Promise<void>;
}

export function createGrains({ id, loaded, announce }: GrainsSetup): Grains {
  const current = async (): Promise<Dict> => new Dict([['id', id], ...loaded.config.grains]);
  return { current, reload: current, refresh: () => announce().then(current) };
}
