import { remembered } from '@brine/common/values/remember.ts';
import type { LowState } from '../compile/low.ts';
import { REQUISITES, type RequisiteKind } from '../keywords.ts';
import { referencesIn, type Reference } from './reference.ts';
import type { StateIndex } from './state-index.ts';

/** Running a state, or trying it dry to learn whether its `prereq` states must run. */
export interface Step {
  readonly state: LowState;
  readonly trial: boolean;
}

/**
 * The steps that one reference points at. All its users share it, so n states that each require
 * the m states of an SLS cost n + m.
 */
export type Group = readonly Step[];

export interface Requisite {
  readonly kind: RequisiteKind;
  readonly reference: Reference;
  readonly group: Group;
  /** The reference matches nothing. */
  readonly missing: boolean;
}

/** A map that fills itself. */
function cached<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => remembered(made, key, () => make(key));
}

/** The requisites between states, each resolved once. */
export class Graph {
  readonly stepOf = cached((state: LowState): Step => ({ state, trial: false }));
  readonly trialOf = cached((state: LowState): Step => ({ state, trial: true }));
  readonly #steps = cached((states: readonly LowState[]): Group => states.map(this.stepOf));
  readonly #trials = cached((states: readonly LowState[]): Group => states.map(this.trialOf));
  readonly #beforeTrial = cached((states: readonly LowState[]): Group =>
    states.flatMap((state) => {
      if (!this.held.has(state)) return this.stepOf(state);
      return state.args.has('prereq') ? [] : this.trialOf(state);
    }),
  );

  /** In the order in which their targets run. */
  readonly requisitesOf = cached((step: Step): readonly Requisite[] =>
    REQUISITES.flatMap((kind) => this.#resolve(step, kind)),
  );

  /**
   * A `prereq` dry run first really runs what it requires. The `held` states are only dry-run too,
   * since they may be waiting for the very state that this dry run decides on.
   */
  constructor(
    readonly index: StateIndex<LowState>,
    private readonly held: ReadonlySet<LowState> = new Set(),
  ) {}

  #resolve({ state, trial }: Step, kind: RequisiteKind): Requisite[] {
    if (!state.args.has(kind) || (trial && kind === 'prerequired')) return [];
    const groupOf = kind === 'prereq' ? this.#trials : trial ? this.#beforeTrial : this.#steps;
    return referencesIn(state.args.get(kind)).flatMap((reference) => {
      const found = this.index.find(reference);
      const group = groupOf(found);
      return group.length === 0 && found.length > 0
        ? []
        : { kind, reference, group, missing: this.index.misses(reference) };
    });
  }
}
