import * as z from 'zod';
import type { Call } from '@brine/common/cli/arguments.ts';
import { stateEntries } from '@brine/common/output/highstate/state-entry.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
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
  sls: names
    .default([])
    .describe(
      'The SLS files to apply, such as `app.schema`. It is ignored if `highstate` or `top` is given.',
    ),
  highstate: flag.default(false).describe('Apply all that the top file assigns to each minion.'),
  top: scalarText
    .optional()
    .describe(
      'Apply a highstate from this top file instead of the usual one. It is ignored if `highstate` is True.',
    ),
  exclude: takes(
    'a list, or text with commas',
    anyValue
      .optional()
      .describe(
        'SLS files to leave out, by name or glob. In a list, `{id: ID}` leaves out one state.',
      ),
  ),
  saltenv: scalarText
    .optional()
    .describe(
      "The environment of the state tree that the minions use. They do not inherit the orchestration's.",
    ),
  pillarenv: scalarText
    .optional()
    .describe("The one environment that the minions' pillar is compiled from."),
  pillar: mapping
    .optional()
    .describe(
      "Values to merge over each minion's pillar. The orchestration's own pillar is not passed on.",
    ),
  test: REQUEST.test.describe(
    "True makes this step a dry run on the minions. False makes it real even where a minion's config has `test: True`, but never in a dry run of the orchestration.",
  ),
  queue: REQUEST.queue,
  concurrent: flag
    .default(false)
    .describe('Run on a minion even while another state run is under way there.'),
  show_changes: REQUEST.show_changes,
  allow_fail: whole
    .pipe(z.number().min(0, 'expected 0 or more'))
    .default(0)
    .describe('How many minions may fail without failing the step, not counting `fail_minions`.'),
  orchestration_jid: REQUEST.orchestration_jid,
  expect_minions: TO_MINIONS.expect_minions.describe(
    'Count a minion that does not return as failed, and fail if none matches. With False, both only draw a warning.',
  ),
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

/** A line for each reason that minions gave no states' results, with the ids that share it. */
function whyNoStatesRan(answers: readonly FleetAnswer[]): string[] {
  const byReason = new Map<string, FleetAnswer[]>();
  for (const answer of answers) {
    const { value, returned } = answer;
    if (stateEntries(value)) continue;
    const errors = Array.isArray(value) ? value : [value];
    const reason = returned ? errors.map(str).join('\n') : 'did not return a state result';
    const alike = byReason.get(reason) ?? [];
    alike.push(answer);
    byReason.set(reason, alike);
  }
  return Array.from(byReason, ([reason, alike]) => `${idsOf(alike)}: ${reason}`);
}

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
    const comment = [`Run failed on minions: ${idsOf(blamed)}`, ...whyNoStatesRan(blamed)];
    return { result: false, changes, jid, comment: comment.join('\n') };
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
    'Apply states on the minions that match. Give one of `sls`, `highstate` and `top`. A minion counts as failed if a state fails there, its states do not compile, or it does not return.',
  args: STATE,
  differences: [
    'In an orchestration that is run with `test=True`, a step with `test: False` is a dry run too. In Salt it changes the minions.',
    'If the minions report pending changes, as with `test: True` in their config, the result is None. In Salt it is True.',
  ],
  plan(args, context) {
    const what = whatToApply(args);
    if (!what) return failed('No highstate or sls specified, no execution made');
    return {
      ...pending('', () => applyStates(args, context, what, args.test)),
      predict: () => applyStates(args, context, what, true),
    };
  },
});
