import * as z from 'zod';
import { callOf, type Call } from '@brine/common/cli/arguments.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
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
  summary: "In an orchestration: call a runner. Other keywords are the runner's.",
  args: { name: scalarText, arg: list.optional(), kwarg: mapping.optional(), rest: otherKeywords },
  async plan({ name, arg = [], kwarg = new Dict(), rest }, context) {
    await fleetOf(context).requireRunner(name);
    const call = callOf(name, arg, new Dict([...kwarg, ...rest]));
    return planOf(`Runner function '${name}'`, () => callRunner(context, call));
  },
});

export const wheel = defineStep({
  summary:
    'In an orchestration: call `key.accept`, `key.reject`, `key.delete`, `key.finger`, `key.list`, `key.list_all` or `key.name_match` with the other keywords.',
  args: { name: scalarText, match: anyValue.optional(), rest: otherKeywords },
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
  summary:
    'In an orchestration: call runners side by side. `runners` maps a label to the `name`, `arg` and `kwarg` of each.',
  args: {
    name: scalarText,
    runners: z.preprocess(
      (given) => (typeof given === 'string' ? dict({ [given]: null }) : given),
      z.map(scalarText, oneOfMany, 'expected a mapping'),
    ),
  },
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
