// What becomes of grains that a `_grains` module, or one of Brine's collectors, failed to give.
import { BrineError } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Grains } from './grains.ts';

/** The grain that lists the modules and functions which failed. */
export const ERRORS_GRAIN = '_errors';

const ADVICE =
  'Mend the module (on a host that it does not suit, it should return {}), or name it under ' +
  "'grains' in this minion's extmod_blacklist. Then run saltutil.sync_grains";

/** Why some grains are missing, and what to do about it. */
export const grainFaults = (grains: Dict): string[] =>
  [grains.get(ERRORS_GRAIN) ?? []]
    .flat()
    .map(str)
    .map((fault) => (fault.includes('salt://') ? `${fault}. ${ADVICE}` : fault));

export function requireComplete(grains: Dict): Dict {
  const faults = grainFaults(grains);
  if (faults.length > 0) throw new BrineError(faults.join('\n'));
  return grains;
}

/** For a reader that would take a default in place of a missing grain. */
export const completeOnly = (grains: Grains): Grains => ({
  ...grains,
  current: () => grains.current().then(requireComplete),
});

const withoutFaults = (grains: Dict): Dict =>
  grains.has(ERRORS_GRAIN) ? new Dict([...grains].filter(([key]) => key !== ERRORS_GRAIN)) : grains;

/** For `force=True` and for a check: the grains that there are pass as complete. */
export const evenIfIncomplete = (grains: Grains): Grains => ({
  ...grains,
  current: () => grains.current().then(withoutFaults),
});
