import { otherKeywords } from '@brine/common/api/bind-arguments.ts';
import { didYouMean, nearest } from '@brine/common/errors/suggest.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { splitArguments } from '../../api/split-arguments.ts';
import type { StateDefinition } from '../../api/define-state.ts';
import { GLOBAL_ARGUMENTS, GUARD_OPTIONS } from '../keywords.ts';
import type { Problem } from '../problem.ts';
import { isBadRetrySetting, RETRY_KEYS } from '../run/options.ts';
import type { LowState } from './low.ts';

/** Shorter names lie too close to honest words (`use` and `user`) to call those slips. */
const MIN_DISTINCT_LENGTH = 4;

/** Whether the engine takes this argument of a state whose function does not declare it. */
function belongsToEngine(key: string, { args }: LowState): boolean {
  if (GLOBAL_ARGUMENTS.has(key) || key.startsWith('__')) return true;
  return GUARD_OPTIONS.includes(key) && (args.has('onlyif') || args.has('unless'));
}

/** The arguments that nothing takes. Of a function that takes any keyword, only likely slips. */
function strayKeywords(state: LowState, definition: StateDefinition): Problem[] {
  const strays = Array.from(state.args.keys(), str).filter(
    (key) => !Object.hasOwn(definition.args, key) && key !== 'name' && !belongsToEngine(key, state),
  );
  if (strays.length === 0) return [];
  const named = Object.keys(definition.args).filter((k) => definition.args[k] !== otherKeywords);
  const takesAny = named.length < Object.keys(definition.args).length;
  const distinct = [...named, ...GLOBAL_ARGUMENTS].filter(
    (key) => key.length >= MIN_DISTINCT_LENGTH && !state.args.has(key),
  );
  return strays
    .filter((key) => !takesAny || nearest(key, distinct) !== undefined)
    .map((key) => ({
      message: `'${key}' is not an argument of ${state.module}.${state.fun}${didYouMean(key, [...named, ...distinct])}`,
      place: state.placeOf(key),
    }));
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

export function strayArguments(state: LowState, definition: StateDefinition): Problem[] {
  return [...strayKeywords(state, definition), ...strayRetrySettings(state)];
}
