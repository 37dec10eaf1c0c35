import { didYouMean, nearest } from '@brine/common/errors/suggest.ts';
import { roleOf } from '@brine/common/registry/bind-arguments.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { StateDefinition } from '../../define/define-state.ts';
import { splitArguments } from '../../define/split-arguments.ts';
import { GLOBAL_ARGUMENTS, GUARD_OPTIONS, GUARDS } from '../keywords.ts';
import type { Problem } from '../problem.ts';
import { isBadRetrySetting, RETRY_KEYS } from '../run/options.ts';
import type { LowState } from './low.ts';
import { droppedSafeguard } from './safeguards.ts';

/** Shorter names are too close to real ones (`use` and `user`) to count as misspellings. */
const MIN_DISTINCT_LENGTH = 4;

const isGlobal = (key: string): boolean => GLOBAL_ARGUMENTS.has(key) || key.startsWith('__');

const isForGuards = (key: string, { args }: LowState): boolean =>
  (GUARD_OPTIONS.includes(key) && (args.has('onlyif') || args.has('unless'))) ||
  (key === 'runas' && args.has('check_cmd'));

export interface Strays {
  readonly warnings: Problem[];
  /** Those without which the state could do harm. */
  readonly faults: Problem[];
}

/**
 * The arguments that nothing takes. If the function takes any keyword, only likely misspellings.
 */
function strayKeywords(state: LowState, { args: parameters }: StateDefinition): Strays {
  const found: Strays = { warnings: [], faults: [] };
  const strays = Array.from(state.args.keys(), str).filter(
    (key) => !Object.hasOwn(parameters, key) && key !== 'name' && !isGlobal(key),
  );
  if (strays.length === 0) return found;
  const named = Object.keys(parameters).filter((key) => roleOf(parameters[key]) !== 'keywords');
  const takesAny = named.length < Object.keys(parameters).length;
  const distinct = [...named, ...GLOBAL_ARGUMENTS].filter(
    (key) => key.length >= MIN_DISTINCT_LENGTH && !state.args.has(key),
  );
  for (const key of strays) {
    const problem = (ending: string): Problem => ({
      message: `'${key}' is not an argument of ${state.module}.${state.fun}${ending}`,
      place: state.placeOf(key),
    });
    const why = droppedSafeguard(key, state.args, parameters, takesAny);
    if (why !== undefined) found.faults.push(problem(why));
    else if (!isForGuards(key, state) && (!takesAny || nearest(key, distinct) !== undefined)) {
      found.warnings.push(problem(didYouMean(key, [...named, ...distinct])));
    }
  }
  return found;
}

function strayRetrySettings(state: LowState): Problem[] {
  const retry = state.args.get('retry');
  if (retry === undefined) return [];
  const place = state.placeOf('retry');
  return [...splitArguments(retry).kwargs].flatMap(([given, value]) => {
    const key = str(given);
    if (!RETRY_KEYS.includes(key)) {
      return { message: `'${key}' is not a setting of retry${didYouMean(key, RETRY_KEYS)}`, place };
    }
    if (!isBadRetrySetting(key, value)) return [];
    return { message: `retry: ${key} cannot be ${repr(value)}, so its default applies`, place };
  });
}

/** What a template leaves of a value that is missing. Jinja prints None as a word. */
const isBlank = (value: Value): boolean => /^\s*(None)?\s*$/.test(str(value));

/** A guard that a template left empty would let its state run. */
function emptyGuards(state: LowState): Problem[] {
  return GUARDS.filter((key) => state.args.has(key)).flatMap((key) => {
    const entries = [state.args.get(key) ?? null].flat();
    // An empty list of commands is no guard, but one of paths would always skip the state.
    if (entries.length > 0 ? !entries.some(isBlank) : key !== 'creates') return [];
    return {
      message: `${key} has no value: give it one, or leave it out`,
      place: state.placeOf(key),
    };
  });
}

export function strayArguments(state: LowState, definition: StateDefinition): Strays {
  const { warnings, faults } = strayKeywords(state, definition);
  return {
    warnings: [...warnings, ...strayRetrySettings(state)],
    faults: [...faults, ...emptyGuards(state)],
  };
}
