import * as z from 'zod';
import { callOf, type Call } from '@brine/common/cli/arguments.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, fields, list, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Plan, StateContext } from '../../define/define-state.ts';
import type { RunnerAnswer } from '../../define/fleet.ts';
import { splitArguments } from '../../define/split-arguments.ts';
import { begin, defineStep, fleetOf, pending } from './step.ts';

/** An orchestration within another is looked for in the same environment. */
async function callRunner(context: StateContext, call: Call): Promise<RunnerAnswer> {
  const { fun, args } = call;
  // A runner that does not exist fails when it is called.
  const found = await fleetOf(context)
    .requireRunner(fun)
    .catch(() => undefined);
  const inherits = found?.inheritsSaltenv && args.length < 2;
  const kwargs = new Dict([...dict(inherits ? { saltenv: context.saltenv } : {}), ...call.kwargs]);
  const fleet = await begin(context, dict({ type: 'runner', name: fun, args, kwargs }));
  return fleet.runner({ fun, args, kwargs });
}

async function callWheel(context: StateContext, name: string, kwargs: Dict): Promise<RunnerAnswer> {
  const fleet = await begin(context, dict({ type: 'wheel', name, args: kwargs }));
  return fleet.runner({ fun: `wheel.${name}`, args: [], kwargs });
}

function planOf(what: string, call: () => Promise<RunnerAnswer>): Plan {
  return pending(`${what} would be executed.`, async () => {
    const { jid, value, retcode } = await call();
    const result = retcode === 0;
    const comment = `${what} ${result ? 'executed' : 'failed'}.`;
    return { result, jid, comment, changes: dict({ return: value }) };
  });
}

export const runner = defineStep({
  summary:
    'Call a runner, and report its value as a change. The step fails if the runner would exit with a code other than 0.',
  args: {
    name: scalarText.describe(
      'The runner to call, such as `manage.up`, or `state.orchestrate` for another orchestration.',
    ),
    arg: list
      .optional()
      .describe(
        'The positional arguments of the runner. An item such as `key=value` is a keyword argument.',
      ),
    kwarg: mapping.optional().describe('The keyword arguments of the runner, as a mapping.'),
    rest: otherKeywords.describe('More keyword arguments for the runner, which win over `kwarg`.'),
  },
  differences: [
    'Bad arguments fail the step, and an unknown runner fails it even in a dry run. Salt can succeed with the usage text as its value, and its dry run passes.',
  ],
  async plan({ name, arg = [], kwarg = new Dict(), rest }, context) {
    await fleetOf(context).requireRunner(name);
    const call = callOf(name, arg, new Dict([...kwarg, ...rest]));
    return planOf(`Runner function '${name}'`, () => callRunner(context, call));
  },
});

export const wheel = defineStep({
  summary:
    "Accept, reject, delete or list minions' keys, as `brine-key` does. A change that matches no key only draws a warning.",
  args: {
    name: scalarText.describe(
      'The operation: `key.accept`, `key.reject`, `key.delete`, `key.finger`, `key.name_match`, `key.list` or `key.list_all`.',
    ),
    match: takes(
      'text or a list of them',
      anyValue
        .optional()
        .describe(
          "Globs of the minions' ids, such as `web*`. For `key.list` it is `accepted`, `unaccepted`, `rejected`, `denied` or `all`.",
        ),
    ),
    rest: otherKeywords.describe(
      'Widen the change beyond pending keys: `include_rejected` for `key.accept`, `include_accepted` for `key.reject`, and `include_denied` for both.',
    ),
  },
  async plan({ name, match, rest }, context) {
    await fleetOf(context).requireRunner(`wheel.${name}`);
    const kwargs = new Dict([...dict({ match }), ...rest]);
    return planOf(`Wheel function '${name}'`, () => callWheel(context, name, kwargs));
  },
});

const oneOfMany = z.preprocess(
  (written: Value) => splitArguments(written).kwargs,
  fields(
    z.strictObject({
      name: scalarText.optional(),
      arg: list.optional(),
      kwarg: mapping.optional(),
    }),
  ),
);

export const parallel_runners = defineStep({
  summary: 'Call several runners at the same time. The step fails if any of them fails.',
  args: {
    name: scalarText.describe('A label for the step, with no other effect.'),
    runners: z
      .preprocess(
        (given) => (typeof given === 'string' ? dict({ [given]: null }) : given),
        z.map(scalarText, oneOfMany, 'expected a mapping'),
      )
      .describe(
        'A label for each call, with the `name`, `arg` and `kwarg` of its runner. Without a `name`, the label names the runner.',
      ),
  },
  differences: [
    'The changes always have the form `{ret: {LABEL: VALUE}}`. Salt uses another form when all the runners are orchestrations.',
  ],
  plan: ({ runners }, context) =>
    pending(`Runners ${[...runners.keys()].join(', ')} would be executed.`, async () => {
      const answers = await Promise.all(
        Array.from(runners, async ([label, { name = label, arg = [], kwarg = new Dict() }]) => ({
          label,
          ...(await callRunner(context, callOf(name, arg, kwarg))),
        })),
      );
      const failures = answers.filter(({ retcode }) => retcode !== 0).map(({ label }) => label);
      const comment =
        failures.length === 0
          ? 'All runner functions executed successfully.'
          : `Runner${failures.length > 1 ? 's' : ''} ${failures.join(', ')} failed.`;
      const ret = new Dict(answers.map(({ label, value }) => [label, value]));
      return { result: failures.length === 0, comment, changes: dict({ ret }) };
    }),
});
