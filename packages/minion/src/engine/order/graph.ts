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
  /** Empty when the reference matches nothing. */
  readonly group: Group;
}

/** A map that fills itself. */
function cached<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}

/** The requisites between states, each resolved once. */
export class Graph {
  readonly stepOf = cached((state: LowState): Step => ({ state, trial: false }));
  readonly #trialOf = cached((state: LowState): Step => ({ state, trial: true }));
  readonly #steps = cached((states: readonly LowState[]): Group => states.map(this.stepOf));
  readonly #trials = cached((states: readonly LowState[]): Group => states.map(this.#trialOf));

  /** In the order in which their targets run. */
  readonly requisitesOf = cached(({ state, trial }: Step): readonly Requisite[] => {
    const requisites = REQUISITES.flatMap((kind) => this.#resolve(state, kind));
    return trial ? withoutPrereqStates(requisites) : requisites;
  });

  constructor(readonly index: StateIndex<LowState>) {}

  #resolve({ args }: LowState, kind: RequisiteKind): Requisite[] {
    if (!args.has(kind)) return [];
    const groupOf = kind === 'prereq' ? this.#trials : this.#steps;
    return referencesIn(args.get(kind)).map((reference) => ({
      kind,
      reference,
      group: groupOf(this.index.find(reference)),
    }));
  }
}

/** A trial decides whether the `prereq` states run, so it cannot wait for them in any way. */
function withoutPrereqStates(requisites: readonly Requisite[]): Requisite[] {
  const waiting = new Set(requisites.flatMap((r) => (r.kind === 'prerequired' ? r.group : [])));
  return requisites.flatMap((requisite) => {
    const group = requisite.group.filter((step) => !waiting.has(step));
    if (group.length === requisite.group.length) return requisite;
    return group.length > 0 ? { ...requisite, group } : [];
  });
}
