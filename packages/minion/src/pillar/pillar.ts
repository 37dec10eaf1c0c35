import type { MinionConfig } from '@brine/common/config/minion.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { PillarSource } from './source.ts';

/** What a call asks for. An absent environment is the config's. */
export interface PillarRequest {
  readonly saltenv?: string;
  readonly pillarenv?: string;
  readonly override?: Dict;
}

export interface Pillar {
  /** What `pillar.get` and templates read: the held copy, compiled when first needed. */
  current(request?: PillarRequest): Promise<Dict>;
  /** For `pillar.items` and state runs. Faults are listed under `_errors`. */
  fresh(request?: PillarRequest): Promise<Dict>;
  /** Compiles again and holds the result. On a fault it throws, and the last good copy stays. */
  refresh(): Promise<Dict>;
  /** The pillar of one state run: `current` gives `fresh(request)`, and `refresh` compiles that again. */
  pinned(request: PillarRequest): Pillar;
}

export interface PillarSetup {
  readonly config: MinionConfig;
  readonly source: PillarSource;
  /** Whether `fresh` compiles every time, as on a daemon, or once, as in `brine-call`. */
  readonly recompiles: boolean;
  /** Told of each clean result that becomes the held copy. */
  onHeld?(pillar: Dict): void;
}

export function createPillar(_setup: PillarSetup): Pillar {
  const empty = async (): Promise<Dict> => new Dict();
  const pillar: Pillar = { current: empty, fresh: empty, refresh: empty, pinned: () => pillar };
  return pillar;
}
