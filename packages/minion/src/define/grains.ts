import { BrineError } from '@brine/common/errors/error.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

/** Where grains come from, lowest first. A later layer overrides an earlier one. */
export const PRECEDENCE = ['core', 'module', 'file', 'config'] as const;
export type LayerName = (typeof PRECEDENCE)[number];

/** What one source gave. Each function of a module is a source of its own. */
export interface Layer {
  readonly name: LayerName;
  readonly data: Dict;
  /** The module's function. */
  readonly function?: string;
  placeOf?(path: readonly Value[]): Place | undefined;
}

/** Works out the top-level grains to write. It may change `grains`, which is a copy. */
export type Edit = (grains: Dict) => Dict;

export interface Grains {
  /** Collected when first asked for, then held. */
  current(): Promise<Dict>;
  /** Collects afresh. If that fails, the last good grains stay. */
  reload(): Promise<Dict>;
  /** `reload`, and then the daemon, the master's targeting and pillar follow. */
  refresh(): Promise<Dict>;
  /** What `current` was made from. Absent where the grains are another host's, as on the master. */
  layers?(): Promise<readonly Layer[]>;
  /** Whether it matters which of them are read, as in a pillar compile. */
  readonly watched?: boolean;
  /** Takes the place of the grains file, where there is none. Gives the grains that it wrote. */
  edit?(edit: Edit, destructive: boolean): Dict;
}

export interface GrainsReport {
  readonly grains: Dict;
  /** The names of those that the tree's modules decide. */
  readonly fromModules?: string[];
}

/** The grains of the minion that this process is part of. */
export interface OwnGrains extends Grains {
  /** `current`, with what the master must know of that same collection. */
  report(): Promise<GrainsReport>;
}

export function layersOf(grains: Grains): Promise<readonly Layer[]> {
  if (!grains.layers) throw new BrineError('only the minion itself can do this with its grains');
  return grains.layers();
}

/** Grains that were collected elsewhere, so that collecting them again changes nothing. */
export const fixedGrains = (current: () => Promise<Dict>): Grains => ({
  current,
  reload: current,
  refresh: current,
});
