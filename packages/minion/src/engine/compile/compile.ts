import type { Registry } from '@brine/common/registry/registry.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { StateDefinition } from '../../define/define-state.ts';
import { buildSchedule, type Schedule } from '../order/schedule.ts';
import type { Problem } from '../problem.ts';
import type { High } from './declaration.ts';
import { exclusionOf } from './exclude.ts';
import { applyExtensions } from './extend.ts';
import { linkDeclarations } from './link.ts';
import { lowStates, tagOf, type LowState } from './low.ts';
import { joinRepeatedRequisites } from './repeated-requisites.ts';
import { strayArguments } from './typos.ts';

export interface Lowered {
  readonly states: readonly LowState[];
  /** Nothing may run unless this is empty. Lesser faults are in each state's `warnings`. */
  readonly problems: readonly Problem[];
}

export interface CompileOptions {
  readonly registry: Registry<StateDefinition>;
  /** Whether an unknown argument is a problem, or concerns only its own state. */
  readonly strict: boolean;
  readonly exclude?: readonly Value[];
  /** Runs this ID alone, with what it needs. */
  readonly only?: string;
}

export interface Compiled extends Lowered {
  readonly schedule: Schedule;
}

/** Results are keyed by name, so of two entries of `names` with the same one only the first runs. */
function withoutRepeats(states: readonly LowState[]): LowState[] {
  const firsts = new Map<string, LowState>();
  for (const state of states) {
    const tag = tagOf(state);
    const first = firsts.get(tag);
    if (!first) firsts.set(tag, state);
    const message = 'this name is listed twice, and only the first counts';
    first?.warnings.push({ message, place: state.placeOf('names') });
  }
  return [...firsts.values()];
}

/** Applies `extend`, `use`, the `_in` requisites and `exclude`. This uses `high` up. */
export function lower(high: High, exclude: readonly Value[] = []): Lowered {
  const excluded = exclusionOf([...high.excludes, ...exclude]);
  [...high.declarations, ...high.extensions.flat()].forEach(joinRepeatedRequisites);
  const problems = [
    ...high.problems,
    ...applyExtensions(high, excluded),
    ...linkDeclarations(high, excluded),
  ];
  const kept = high.declarations.filter((declaration) => !excluded(declaration));
  return { states: withoutRepeats(lowStates(kept)), problems };
}

/** Everything short of running: it reads no host, and finds all the problems that it can. */
export async function compile(high: High, options: CompileOptions): Promise<Compiled> {
  const { states, problems } = lower(high, options.exclude);
  const refused: Problem[] = [];
  for (const state of states) {
    const definition = await options.registry.get(`${state.module}.${state.fun}`);
    if (!definition) continue;
    const { warnings, faults } = strayArguments(state, definition);
    (options.strict ? refused : state.faults).push(...faults);
    (options.strict ? refused : state.warnings).push(...warnings);
  }
  const schedule = buildSchedule(states, options.only, high.files);
  return { states, schedule, problems: [...problems, ...refused, ...schedule.cycles] };
}
