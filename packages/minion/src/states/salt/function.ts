import { callOf } from '@brine/common/cli/arguments.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, truthy, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { Applied, StateContext } from '../../define/define-state.ts';
import type { FleetAnswer } from '../../define/fleet.ts';
import { askMinions, idsOf, TO_MINIONS } from './minions.ts';
import { defineStep, pending } from './step.ts';

const FUNCTION = {
  ...TO_MINIONS,
  arg: takes(
    'list',
    anyValue
      .optional()
      .describe(
        'The positional arguments of the function. An item such as `key=value` is a keyword argument.',
      ),
  ),
  kwarg: mapping.optional().describe('The keyword arguments of the function.'),
  fail_function: scalarText
    .optional()
    .describe(
      "A function that the master calls with each minion's value. Despite the name, the minion passes if it returns a true value.",
    ),
  name: scalarText.describe('The function to call, such as `cmd.run`.'),
};
type Args = Arguments<typeof FUNCTION>;

function listOf(arg: Value | undefined, context: StateContext): Value[] {
  if (typeof arg !== 'string') return [arg ?? []].flat();
  context.warn("Please specify 'arg' as a list of arguments.");
  return arg.split(/\s+/).filter(Boolean);
}

/** Despite its name, `fail_function` says whether a value is good. */
async function isGood(answer: FleetAnswer, args: Args, context: StateContext): Promise<boolean> {
  if (answer.retcode !== 0 || answer.value === false) return false;
  if (args.fail_function === undefined) return true;
  return truthy((await invoke(context, args.fail_function, [answer.value])).value);
}

async function run(args: Args, context: StateContext): Promise<Applied> {
  const { name } = args;
  const call = callOf(name, listOf(args.arg, context), args.kwarg ?? new Dict());
  const { answers, jid, stopped } = await askMinions(context, 'function', args, call);
  if (answers.length === 0) return { result: false, jid, comment: 'No minions responded' };
  const failures: FleetAnswer[] = [];
  for (const answer of answers) {
    const excused = stopped === undefined && args.fail_minions.includes(answer.id);
    if (!excused && !(await isGood(answer, args, context))) failures.push(answer);
  }
  const result = stopped === undefined && failures.length === 0;
  const verdict = result
    ? 'Function ran successfully.'
    : `Running function ${name} failed on minions: ${idsOf(failures)}`;
  const changes = dict({ ret: new Dict(answers.map(({ id, value }) => [id, value])) });
  return { result, changes, jid, comment: `${verdict} Function ${name} ran on ${idsOf(answers)}.` };
}

export const callFunction = defineStep({
  summary:
    'Call an execution function on the minions that match. The step fails if no minion returns, or if one fails or returns False. A dry run sends nothing.',
  args: FUNCTION,
  differences: [
    'A minion that does not return fails the step, unless `expect_minions` is False. In Salt the step succeeds, unless `expect_minions` is True.',
    '`fail_minions` excuses any failure. In Salt it does not excuse a return code other than 0.',
  ],
  async plan(args, context) {
    if (args.fail_function !== undefined) await context.functions.require(args.fail_function);
    const would = `Function ${args.name} would be executed on target ${str(args.tgt)}`;
    return pending(would, () => run(args, context));
  },
});
