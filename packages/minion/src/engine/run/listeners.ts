import type { LowState } from '../compile/low.ts';
import { describeReference, referencesIn, type Reference } from '../order/reference.ts';
import type { StateIndex } from '../order/state-index.ts';

export interface Listening {
  /** The states whose watch action is due, each once. */
  readonly due: ReadonlySet<LowState>;
  /** A stand-in state for each reference that matches nothing, with the comment of its failure. */
  readonly missing: readonly (readonly [LowState, string])[];
}

/** Works out, when all else has run, what `listen` and `listen_in` ask for. */
export function findListeners(
  states: readonly LowState[],
  index: StateIndex<LowState>,
  changed: (state: LowState) => boolean,
): Listening {
  const due = new Set<LowState>();
  const missing = new Map<string, [LowState, string]>();
  const find = (reference: Reference, from: LowState): readonly LowState[] => {
    const found = index.find(reference);
    if (!index.misses(reference)) return found;
    const [id, name] = [`listen_${reference.pattern}`, `listen_${reference.by}`];
    const standIn = { ...from, module: 'Listen_Error', fun: 'Listen_Error', id, name };
    const comment = `Referenced state ${describeReference(reference)} does not exist`;
    missing.set(comment, [{ ...standIn, warnings: [] }, comment]);
    return found;
  };
  for (const state of states) {
    for (const reference of referencesIn(state.args.get('listen'))) {
      if (find(reference, state).some(changed)) due.add(state);
    }
    for (const reference of changed(state) ? referencesIn(state.args.get('listen_in')) : []) {
      for (const listener of find(reference, state)) due.add(listener);
    }
  }
  return { due, missing: [...missing.values()] };
}
