import { Dict } from '@brine/common/values/value.ts';
import type { LowState } from '../compile/low.ts';
import type { RequisiteKind } from '../keywords.ts';
import type { Requisite } from '../order/graph.ts';
import { describeReference } from '../order/reference.ts';
import { failure, hasChanged, type StateResult } from './result.ts';

/** What became of the targets of one reference. */
export interface Tally {
  readonly failed: readonly LowState[];
  /** Those that changed and did not fail. */
  readonly changed: readonly LowState[];
  /** Whether any ran and did not fail. */
  readonly ran: boolean;
  readonly succeeded: boolean;
  /** Whether any is pending in a dry run, and so may yet fail. */
  readonly pending: boolean;
}

export interface Judged {
  readonly kind: RequisiteKind;
  readonly tally: Tally;
}

export function tallyOf(results: readonly (readonly [LowState, StateResult])[]): Tally {
  const sound = results.filter(([, { result }]) => result !== false);
  return {
    failed: results.filter(([, { result }]) => result === false).map(([state]) => state),
    changed: sound.filter(([, result]) => hasChanged(result)).map(([state]) => state),
    ran: sound.some(([, { skippedBy }]) => skippedBy !== 'requisite'),
    succeeded: sound.some(([, { result }]) => result === true),
    pending: sound.some(([, { result }]) => result === null),
  };
}

const anyFailed = ({ failed }: Tally): boolean => failed.length > 0;
const anyChanged = ({ changed }: Tally): boolean => changed.length > 0;
const mayHaveFailed = (tally: Tally): boolean => anyFailed(tally) || tally.pending;

/** For each requisite that a failed target blocks: what another target must do to unblock it. */
const BLOCKING: readonly (readonly [RequisiteKind, ((tally: Tally) => boolean)?])[] = [
  ['require'],
  ['require_any', ({ ran }) => ran],
  ['watch'],
  ['watch_any', ({ ran }) => ran],
  ['prereq'],
  ['onchanges'],
  ['onchanges_any', anyChanged],
];

const skipped = (comment: string, skippedBy?: 'requisite'): StateResult => ({
  result: true,
  changes: new Dict(),
  comment,
  skippedBy,
});

/** The failure of a state that has a requisite which matches nothing. */
export function missingTargets(requisites: readonly Requisite[]): StateResult | undefined {
  const missing = requisites.filter((requisite) => requisite.missing);
  if (missing.length === 0) return undefined;
  const lines = missing.map(({ kind, reference }, i) => {
    const heading = missing[i - 1]?.kind === kind ? '' : `${' '.repeat(19)}${kind}:\n`;
    return `${heading}${' '.repeat(23)}${describeReference(reference)}\n`;
  });
  return failure(`The following requisites were not found:\n${lines.join('')}`);
}

function blockedBy(states: readonly LowState[]): StateResult {
  const names = new Set(states.map(({ sls, id }) => `${sls}.${id}`));
  return failure(`One or more requisite failed: ${[...names].join(', ')}`);
}

/**
 * The result of a state that its requisites keep from running; undefined when it may run.
 * `trial` is what its dry run for a `prereq` gave.
 */
export function verdictOf(
  requisites: readonly Judged[],
  trial?: StateResult,
): StateResult | undefined {
  if (requisites.length === 0) return undefined;
  const of = (...kinds: RequisiteKind[]): Tally[] =>
    requisites.filter(({ kind }) => kinds.includes(kind)).map(({ tally }) => tally);
  const noneShows = (tallies: Tally[], shows: (tally: Tally) => boolean): boolean =>
    tallies.length > 0 && !tallies.some(shows);

  if (requisites.some(({ tally }) => anyFailed(tally))) {
    const blockers = BLOCKING.flatMap(([kind, makesUp]) =>
      makesUp && of(kind).some(makesUp) ? [] : of(kind).flatMap(({ failed }) => failed),
    );
    if (blockers.length > 0) return blockedBy(blockers);
    const unprepared = of('prerequired').flatMap(({ failed }) => failed);
    // If the `prereq` dry run changed nothing or failed, its result is the state's.
    if (unprepared.length > 0) return trial && !hasChanged(trial) ? trial : blockedBy(unprepared);
  }
  if (noneShows(of('prereq'), anyChanged)) return skipped('No changes detected');
  if (
    noneShows(of('onfail'), mayHaveFailed) ||
    noneShows(of('onfail_any'), mayHaveFailed) ||
    noneShows(of('onfail_all'), mayHaveFailed) ||
    of('onfail_all').some(({ succeeded }) => succeeded)
  ) {
    return skipped('State was not run because onfail req did not change', 'requisite');
  }
  if (noneShows(of('onchanges', 'onchanges_any'), anyChanged)) {
    return skipped('State was not run because none of the onchanges reqs changed', 'requisite');
  }
  return undefined;
}

/** The watched states that changed, a list for each reference. Salt names none for `watch_any`. */
export function watchedChanges(requisites: readonly Judged[]): (readonly LowState[])[] {
  return requisites
    .filter(({ kind, tally }) => kind.startsWith('watch') && anyChanged(tally))
    .map(({ kind, tally }) => (kind === 'watch' ? tally.changed : []));
}
