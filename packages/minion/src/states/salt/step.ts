import { BrineError } from '@brine/common/errors/error.ts';
import type { Parameters } from '@brine/common/registry/bind-arguments.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineState, type Applied, type Change } from '../../define/define-state.ts';
import type { StateContext, StateDefinition, StateSpec } from '../../define/define-state.ts';
import type { Fleet } from '../../define/fleet.ts';
import { noPaths } from '../../define/locks.ts';
import { backlogOf } from './backlog.ts';

export function fleetOf({ onMaster: { fleet } = {} }: Context): Fleet {
  if (fleet) return fleet;
  throw new BrineError(
    "This is a step of orchestration, which only the master runs: use 'brine-run state.orchestrate'",
  );
}

/** Declares a state that only an orchestration can run. */
export function defineStep<P extends Parameters>(spec: StateSpec<P>): StateDefinition {
  return defineState({
    ...spec,
    locks: noPaths,
    orchestrates: true,
    plan(args, context) {
      fleetOf(context);
      return spec.plan(args, context);
    },
  });
}

/** The plan of a step, whose changes are known only after it has run. */
export function pending(would: string, apply: () => Promise<Applied>): Change {
  return { kind: 'change', changes: new Dict(), would, did: '', apply };
}

/** Announces a step, and returns the fleet to run it on. */
export async function begin(context: StateContext, description: Dict): Promise<Fleet> {
  const fleet = fleetOf(context);
  if (!context.config.test) await backlogOf(context).restart(fleet);
  await fleet.announce(description);
  return fleet;
}
