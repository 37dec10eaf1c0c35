import { BrineError } from '@brine/common/errors/error.ts';
import type { Context } from './context.ts';

/** A check lists an error with these words as unchecked, and not as a fault of the tree. */
export const NOT_CALLED = 'a check does not call';

export function refuseStandIn({ onMaster }: Pick<Context, 'onMaster'>, what: string): void {
  if (onMaster?.standsIn)
    throw new BrineError(`${NOT_CALLED} ${what} in a minion's place, and nor does master_tops`);
}
