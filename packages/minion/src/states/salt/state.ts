import * as z from 'zod';
import type { Call } from '@brine/common/cli/arguments.ts';
import { stateEntries } from '@brine/common/output/highstate/state-entry.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { anyValue, flag, mapping, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { failed, type Applied, type StateContext } from '../../define/define-state.ts';
import type { FleetAnswer } from '../../define/fleet.ts';
import { names } from '../../engine/name-lists.ts';
import { REQUEST } from '../../engine/request.ts';
import { askMinions, idsOf, TO_MINIONS } from './minions.ts';
import { defineStep, pending } from './step.ts';

const STATE = {
  ...TO_MINIONS,
  sls: names.default([]),
  highstate: flag.default(false),
  top: scalarText.optional(),
  exclude: anyValue.optional(),
  saltenv: scalarText.optional(),
  pillarenv: scalarText.optional(),
  pillar: mapping.optional(),
  test: REQUEST.test,
  queue: REQUEST.queue,
  concurrent: flag.default(false),
  show_changes: REQUEST.show_changes,
  allow_fail: whole.pipe(z.number().min(0, 'expected 0 or more')).default(0),
  orchestration_jid: REQUEST.orchestration_jid,
};
type Args = Arguments<typeof STATE>;

function whatToApply({ highstate, top, sls }: Args): Omit<Call, 'kwargs'> | undefined {
  if (highstate) return { fun: 'state.highstate', args: [] };
  if (top) return { fun: 'state.top', args: [top] };
  return sls.length > 0 ? { fun: 'state.sls', args: [sls.join(',')] } : undefined;
}

function hasFailed({ value, retcode }: FleetAnswer): boolean {
  return retcode !== 0 || (stateEntries(value)?.some(({ result }) => result === false) ?? true);
}

const isPending = ({ value }: FleetAnswer): boolean =>
  stateEntries(value)?.some(({ result }) => result === null) ?? false;

const isNoteworthy = (answer: FleetAnswer): boolean =>
  hasFailed(answer) ||
  isPending(answer) ||
  (stateEntries(answer.value)?.some(({ changed }) => changed) ?? false);

/** Drops the return of a run with no changes: it is not shown, and a fleet's fill memory. */
const dropIfUnchanged = (answer: FleetAnswer): FleetAnswer =>
  isNoteworthy(answer) ? answer : { ...answer, value: new Dict() };

async function applyStates(
  args: Args,
  context: StateContext,
  what: Omit<Call, 'kwargs'>,
  test: boolean | undefined,
): Promise<Applied> {
  const { pillar, pillarenv, saltenv, exclude, queue, concurrent } = args;
  const kwargs = dict({ test, pillar, pillarenv, saltenv, exclude, queue, concurrent });
  const showChanges = args.show_changes ?? context.showChanges;
  if (showChanges !== undefined) kwargs.set('show_changes', showChanges);
  const call = { ...what, kwargs };
  const { answers, jid, stopped } = await askMinions(context, 'state', args, call, dropIfUnchanged);
  if (answers.length === 0) {
    if (args.expect_minions) return { result: false, comment: 'No minions returned' };
    context.warn('No minions returned');
  }
  const shown = answers.filter(isNoteworthy);
  const same = answers.filter((answer) => !isNoteworthy(answer));
  const ret = new Dict(shown.map(({ id, value }) => [id, value]));
  const changes = ret.size > 0 ? dict({ out: 'highstate', ret }) : ret;
  const failures = shown.filter(hasFailed);
  const unexcused = failures.filter(({ id }) => !args.fail_minions.includes(id));
  if (stopped !== undefined || unexcused.length > args.allow_fail) {
    const blamed = stopped === undefined ? unexcused : failures;
    return { result: false, changes, jid, comment: `Run failed on minions: ${idsOf(blamed)}` };
  }
  const comment = [
    'States ran successfully.',
    ...(shown.length > 0 ? [`Updating ${idsOf(shown)}.`] : []),
    ...(same.length > 0 ? [`No changes made to ${idsOf(same)}.`] : []),
  ].join(' ');
  // A minion's own config can make its run a dry one.
  const undone = test ? shown.length > 0 : shown.some(isPending);
  return { result: undone ? null : true, changes, jid, comment };
}

export const state = defineStep({
  summary:
    'In an orchestration: apply `sls`, the `highstate` or another `top` file on the minions that match.',
  args: STATE,
  plan(args, context) {
    const what = whatToApply(args);
    if (!what) return failed('No highstate or sls specified, no execution made');
    return {
      ...pending('', () => applyStates(args, context, what, args.test)),
      predict: () => applyStates(args, context, what, true),
    };
  },
});
