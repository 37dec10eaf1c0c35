import type { Place } from '@brine/common/errors/source-error.ts';
import { compareText, equals } from '@brine/common/values/compare.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { Dict, dict, Float, magnitude, type Value } from '@brine/common/values/value.ts';
import { splitArguments } from '../../define/split-arguments.ts';
import { GUARDS } from '../keywords.ts';
import { itemsOf } from '../order/reference.ts';
import type { Problem } from '../problem.ts';
import { argumentOf, type Argument, type Declaration, type Origin } from './declaration.ts';
import { UNJOINABLE } from './repeated-requisites.ts';

/** One state to run: a declaration, or one entry of its `names`. */
export interface LowState extends Origin {
  readonly id: string;
  readonly module: string;
  readonly fun: string;
  readonly name: string;
  /** All of its arguments, `name` and the requisites too. */
  readonly args: Dict;
  /** Its place among the `names`, from 1; 0 without them. */
  readonly position: number;
  readonly warnings: Problem[];
  /** Each makes this state fail without running. */
  readonly faults: Problem[];
  placeOf(argument: string): Place;
}

/** Stands for the function of a declaration that names none. */
export const NO_FUNCTION = '__call__';

/** How far beyond every numbered state `order: last` lies. */
const LAST = 1_000_000;

const NOT_ARGUMENTS = new Set(['names', 'state', 'fun']);

/** Giving one of these twice fails the state. */
const ONCE_ONLY = new Set([...GUARDS, ...UNJOINABLE]);

/** These change a whole declaration, so an entry of `names` cannot have them. */
const WHOLE_STATE_ONLY = ['use', 'use_in', 'prereq_in'];

interface Instance {
  readonly name: Value;
  readonly position: number;
  readonly own?: Dict;
}

/** The names that a declaration stands for, each with the arguments that it alone has. */
export function instancesOf(declaration: Declaration): Instance[] {
  const entries = declaration.args
    .filter(({ key }) => key === 'names')
    .flatMap(({ value }) => value);
  if (entries.length === 0) {
    const name = argumentOf(declaration, 'name')?.value;
    return [{ name: typeof name === 'string' ? name : declaration.id, position: 0 }];
  }
  const distinct = new Map(entries.map((entry) => [repr(entry), entry]));
  return Array.from(distinct.values(), (entry, i) => {
    const [[name, items] = [entry, null]] = entry instanceof Dict ? entry : [];
    return { name, position: i + 1, own: splitArguments(items).kwargs };
  });
}

function isOverridden(declaration: Declaration, { key, value }: Argument): boolean {
  const last = argumentOf(declaration, key);
  return last !== undefined && last.value !== value && !equals(last.value, value);
}

function repeatedGuards(declaration: Declaration): Problem[] {
  return declaration.args
    .filter((argument) => ONCE_ONLY.has(argument.key) && isOverridden(declaration, argument))
    .map(({ key, place }) => ({ message: `'${key}' is given twice: write one list`, place }));
}

/** The state would act on its ID instead. */
function unusableName(declaration: Declaration): Problem[] {
  const { value = null, place = declaration.place } = argumentOf(declaration, 'name') ?? {};
  if (typeof value === 'string' || value === null) return [];
  return [{ message: `the name ${repr(value)} is not text: quote it`, place }];
}

/** Likely mistakes that Salt ignores silently. */
function likelyMistakes(declaration: Declaration): Problem[] {
  return declaration.args.flatMap((argument) => {
    const { key, value, place } = argument;
    if (isOverridden(declaration, argument)) {
      if (key === 'names' || ONCE_ONLY.has(key)) return [];
      return { message: `'${key}' is given twice, and only the last counts`, place };
    }
    if (key === 'order' && typeof value === 'string' && value !== 'first' && value !== 'last') {
      return { message: `the order ${repr(value)} is not a number, 'first' or 'last'`, place };
    }
    return [];
  });
}

function expand(declaration: Declaration): LowState[] {
  const { id, module, sls, saltenv, place, fun = NO_FUNCTION } = declaration;
  const shared = declaration.args.filter(({ key }) => !NOT_ARGUMENTS.has(key));
  const warnings = [...declaration.warnings, ...likelyMistakes(declaration)];
  const faults = [...repeatedGuards(declaration), ...unusableName(declaration)];
  const placeOf = (key: string): Place => argumentOf(declaration, key)?.place ?? place;
  return instancesOf(declaration).map(({ name, position, own }) => {
    const args = new Dict();
    for (const { key, value } of shared) args.set(key, value);
    args.set('name', name);
    const ownFaults: Problem[] = [];
    for (const [key, value] of own ?? []) {
      // An entry may choose what sets it off, but must still wait for what the state requires.
      const joins = key === 'require' && args.has(key);
      const replacesAny = key === 'require_any' && args.has(key);
      args.set(key, joins ? [...itemsOf(args.get(key)), ...itemsOf(value)] : value);
      if (replacesAny || WHOLE_STATE_ONLY.includes(str(key))) {
        const message = `'${str(key)}' cannot be given to this one of the names: give it an ID of its own`;
        ownFaults.push({ message, place: placeOf('names') });
      }
    }
    return {
      id,
      module,
      fun,
      name: str(args.get('name') ?? null),
      sls,
      saltenv: str(args.get('__env__') ?? saltenv),
      place,
      args,
      position,
      warnings: [...warnings],
      faults: [...faults, ...ownFaults],
      placeOf,
    };
  });
}

/** The order of a state that has none: after those with a number. */
function unnumberedOrder(states: readonly LowState[]): number {
  let beyond = 1;
  for (const { args } of states) {
    const order = args.get('order');
    if (typeof order === 'number' && order >= beyond) beyond = order + 100;
  }
  return beyond;
}

function rankOf(order: Value, unnumbered: number): number {
  if (order === 'first') return 0;
  if (order === 'last') return unnumbered + LAST;
  const rank = Number(magnitude(order) ?? unnumbered);
  return rank < 0 ? unnumbered + LAST + rank : rank;
}

/** The states of some declarations in run order, before requisites reorder them. */
export function lowStates(declarations: readonly Declaration[]): LowState[] {
  const states = declarations.flatMap(expand);
  const unnumbered = unnumberedOrder(states);
  const ranked = states.map((state) => {
    const order = state.args.get('order');
    const rank = rankOf(order ?? null, unnumbered);
    const position = order === undefined ? 0 : state.position;
    const whole = position === 0 && Number.isSafeInteger(rank);
    state.args.set('order', whole ? rank : new Float(rank + position / 10_000));
    return { state, rank, position, text: state.module + state.name + state.fun };
  });
  ranked.sort((a, b) => a.rank - b.rank || a.position - b.position || compareText(a.text, b.text));
  return ranked.map(({ state }) => state);
}

/** A state as `state.show_lowstate` gives it. */
export function showLow({ module, name, sls, saltenv, id, args, fun }: LowState): Dict {
  const shown = dict({ state: module, name, __sls__: sls, __env__: saltenv, __id__: id });
  args.forEach((value, key) => shown.set(key, value));
  return shown.set('fun', fun);
}

/** The key of a state in the result of a run. */
export function tagOf(state: LowState): string {
  return [state.module, state.id, state.name, state.fun].join('_|-');
}
