import { MASK } from '@brine/common/log/secret-set.ts';
import { Dict, dict, Float, truthy, type Value } from '@brine/common/values/value.ts';
import type { LowState } from '../compile/low.ts';

/** What became of a state. */
export interface StateResult {
  /** Null when a dry run found something to do. */
  readonly result: boolean | null;
  readonly changes: Dict;
  readonly comment: string;
  /** What kept it from running, when that was no failure. */
  readonly skippedBy?: 'guard' | 'requisite';
  /** Its changes trigger no other state. */
  readonly cosmetic?: boolean;
  /** Its name, where a slot gave that. */
  readonly name?: Value;
  readonly jid?: string;
  readonly warnings?: readonly string[];
}

export interface Timing {
  readonly number: number;
  readonly started: Date;
  readonly milliseconds: number;
  readonly parallel?: boolean;
}

export function failure(comment: string): StateResult {
  return { result: false, changes: new Dict(), comment };
}

/** A dry run counts a state that would act, even one that cannot foresee its changes. */
export function hasChanged({ result, changes, cosmetic }: StateResult): boolean {
  return !cosmetic && (changes.size > 0 || result === null);
}

function redacted(value: Value): Value {
  if (value instanceof Dict) return redactedValues(value);
  if (Array.isArray(value)) return value.map(redacted);
  return truthy(value) ? MASK : value;
}

const redactedValues = (mapping: Dict): Dict =>
  new Dict(Array.from(mapping, ([key, value]) => [key, redacted(value)] as const));

/** The result of a state with `no_log`. It still tells whether the state failed, and what it changed. */
export function withoutDetails(outcome: StateResult): StateResult {
  const { changes, comment, warnings } = outcome;
  return {
    ...outcome,
    changes: redactedValues(changes),
    comment: comment && MASK,
    warnings: warnings?.map(() => MASK),
    name: undefined,
  };
}

function timeOfDay(time: Date): string {
  const parts = [time.getHours(), time.getMinutes(), time.getSeconds()];
  const clock = parts.map((part) => String(part).padStart(2, '0')).join(':');
  return `${clock}.${String(time.getMilliseconds() * 1000).padStart(6, '0')}`;
}

/** A result in Salt's shape. */
export function showResult(state: LowState, outcome: StateResult, timing: Timing): Dict {
  const { result, changes, comment, skippedBy, name = state.name, warnings = [] } = outcome;
  return dict({
    name,
    changes,
    result,
    comment,
    warnings: warnings.length > 0 ? [...new Set(warnings)] : undefined,
    skip_watch: skippedBy === 'guard' || undefined,
    skip_req: outcome.cosmetic || undefined,
    __state_ran__: skippedBy === 'requisite' ? false : undefined,
    __parallel__: timing.parallel || undefined,
    __jid__: outcome.jid,
    __sls__: state.sls || null,
    __run_num__: timing.number,
    start_time: timeOfDay(timing.started),
    duration: new Float(Math.round(timing.milliseconds * 1000) / 1000),
    __id__: state.id,
  });
}
