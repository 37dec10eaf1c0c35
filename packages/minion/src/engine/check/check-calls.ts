// The calls that a config, pillar or state names, and that are made only later.
import { BrineError } from '@brine/common/errors/error.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import { logTo } from '@brine/common/log/log.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import { BadArguments, bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { mineFunctions } from '../../define/mine/configured.ts';
import { writtenDefinition } from '../../define/mine/definition.ts';
import { jobsIn, whensOf } from '../../pillar/schedule.ts';
import type { LowState } from '../compile/low.ts';
import type { Problem } from '../problem.ts';
import { GUARD_ADVICE } from '../run/guards.ts';
import { hasSlot } from '../run/slots.ts';

export interface NamedCall {
  readonly fun: string;
  /** Absent when they are not known yet. */
  readonly given?: { readonly args: readonly Value[]; readonly kwargs: Dict };
  /** What makes the call, such as `unless`. */
  readonly by: string;
  readonly returnTo?: ReturnTo | undefined;
  readonly place?: Place;
}

export interface FoundCalls {
  readonly calls: NamedCall[];
  /** What is too malformed to name a call. */
  readonly faults: Problem[];
}

/** Where the minion's own config sets a key. */
export type Locate = (path: readonly Value[]) => Place | undefined;

const without = (all: Dict, keys: readonly Value[]): Dict =>
  new Dict([...all].filter(([key]) => !keys.includes(key)));

export function guardCalls(state: LowState): FoundCalls {
  const found: FoundCalls = { calls: [], faults: [] };
  for (const by of ['onlyif', 'unless']) {
    const place = state.placeOf(by);
    for (const entry of [state.args.get(by) ?? []].flat()) {
      if (!(entry instanceof Dict)) continue;
      const fun = entry.get('fun');
      if (fun === undefined) {
        found.faults.push({ message: `${by}: ${repr(entry)} ${GUARD_ADVICE}`, place });
      } else if (!hasSlot(fun, 1)) {
        const args = [entry.get('args') ?? []].flat();
        const kwargs = without(entry, ['fun', 'args', 'get_return']);
        const given = hasSlot(entry, 1) ? undefined : { args, kwargs };
        found.calls.push({ fun: str(fun), given, by, place });
      }
    }
  }
  return found;
}

/** The jobs of pillar's schedule, and of `own`, which wins where both have a name. */
export async function scheduledCalls(
  { pillar, grains }: Context,
  own: Dict,
  locate: Locate,
): Promise<FoundCalls> {
  const current = await pillar.current();
  const schedule = new Dict([...jobsIn(current), ...own]);
  if (schedule.size === 0) return { calls: [], faults: [] };
  const { readSchedule } = await import('@brine/common/schedule/read-schedule.ts');
  const whens = whensOf(current, await grains.current());
  const { jobs, faults } = readSchedule(
    schedule,
    whens,
    logTo('silent', () => {}),
  );
  const placeOf = (name: string): Place | undefined =>
    own.has(name) ? locate(['schedule', name]) : undefined;
  return {
    calls: Array.from(jobs, ([name, { call, returnTo }]) => ({
      returnTo,
      fun: call.fun,
      given: call,
      by: `the scheduled job ${name}`,
      place: placeOf(name),
    })),
    faults: Array.from(faults, ([name, fault]) => ({
      message: `the scheduled job ${name}: ${fault}`,
      place: placeOf(name),
    })),
  };
}

export async function mineCalls(
  { config, pillar, log }: Context,
  locate: Locate,
): Promise<FoundCalls> {
  const found: FoundCalls = { calls: [], faults: [] };
  if (!config.mine_enabled) return found;
  const failed = (error: unknown, place?: Place): void => {
    if (!(error instanceof BrineError)) throw error;
    found.faults.push({ message: error.message, place });
  };
  let all = config.mine_functions;
  try {
    all = mineFunctions(config, await pillar.current());
  } catch (error) {
    failed(error);
  }
  for (const [key, written] of all) {
    const place = config.mine_functions.has(key) ? locate(['mine_functions', key]) : undefined;
    try {
      const given = writtenDefinition(key, written, log);
      const { name, aliased: fun = name } = given;
      found.calls.push({ fun, given, by: `the mine function ${name}`, place });
    } catch (error) {
      failed(error, place);
    }
  }
  return found;
}

/** Why a call would fail before its function starts, if it would. */
export async function faultOfCall(
  { functions }: Context,
  { fun, given }: NamedCall,
): Promise<string | undefined> {
  try {
    const definition = await functions.require(fun);
    if (given) bindArguments(definition.args, given.args, given.kwargs);
    return undefined;
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    return error instanceof BadArguments ? `${fun}: ${error.message}` : error.message;
  }
}
