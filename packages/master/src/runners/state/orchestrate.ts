import { otherKeywords, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineRunner } from '../define.ts';
import { callHere } from '../orchestration/on-master.ts';

// The `state` functions that these call check the rest.
const passedOn = anyValue.optional();
const NAMES = 'a list, or text with commas';

const shared = {
  mods: takes(NAMES, anyValue.describe('The SLS files of the orchestration, such as `deploy`.')),
  saltenv: scalarText
    .optional()
    .describe(
      "The environment of the state tree that holds those files. Without it, the master's setting `saltenv` applies, or else `base`.",
    ),
  test: takes(
    'True or False',
    passedOn.describe(
      'Do a dry run. `salt.state` steps do a dry run on their minions, and other steps only say what they would do.',
    ),
  ),
  pillar: mapping
    .optional()
    .describe(
      "Values to merge over the pillar that the orchestration's templates see, such as `{version: v7}`. They do not reach the minions.",
    ),
  pillarenv: scalarText
    .optional()
    .describe("The one environment that the orchestration's own pillar is compiled from."),
};

export const orchestrate = defineRunner({
  summary:
    'Run an orchestration: SLS files on the master whose `salt` states send jobs to minions, call runners and wait for events. It exits with 1 if a state fails or the files do not compile.',
  args: {
    mods: shared.mods,
    saltenv: shared.saltenv,
    test: shared.test,
    exclude: takes(
      NAMES,
      passedOn.describe(
        'SLS files to leave out, by name or glob. In a list, `{id: ID}` leaves out one step.',
      ),
    ),
    pillar: shared.pillar,
    pillarenv: shared.pillarenv,
    pillar_enc: unsupported,
    orchestration_jid: scalarText
      .optional()
      .describe(
        "The jid to use in the tags of the steps' `salt/run/JID/args` events. Without it, that of the outermost runner.",
      ),
  },
  effect: 'changes',
  kept: true,
  inheritsSaltenv: true,
  async run({ orchestration_jid: announceAs, ...request }, context) {
    const call = { fun: 'state.sls', args: [], kwargs: dict({ ...request, concurrent: true }) };
    const { id, value, retcode } = await callHere(context, call, { announceAs });
    const data = dict({ [id]: value });
    return { value: dict({ data, outputter: 'highstate', retcode }), retcode, out: 'highstate' };
  },
});

export const orchestrate_high = defineRunner({
  summary: 'Run an orchestration that is given as data, with no SLS file.',
  args: {
    data: mapping.describe('The states as an SLS file would have them, by ID.'),
    test: shared.test,
    kwargs: otherKeywords.describe(
      'Other arguments of the function `state.high`, such as `pillar`.',
    ),
  },
  effect: 'changes',
  kept: true,
  async run({ data, test, kwargs }, context) {
    const all = new Dict([...dict({ test, concurrent: true }), ...kwargs]);
    const call = { fun: 'state.high', args: [data], kwargs: all };
    const { id, value, retcode } = await callHere(context, call);
    return { value: dict({ [id]: value }), retcode, out: 'highstate' };
  },
});

export const orchestrate_show_sls = defineRunner({
  summary:
    'Return the states of an orchestration by ID, as their templates render on the master. It runs no step.',
  args: {
    mods: shared.mods,
    saltenv: shared.saltenv,
    test: takes(
      'True or False',
      passedOn.describe("Render the files as for a dry run, in which `opts['test']` is True."),
    ),
    queue: passedOn.describe('Ignored, as no state runs.'),
    pillar: shared.pillar,
    pillarenv: shared.pillarenv,
    pillar_enc: unsupported,
  },
  effect: 'reads',
  async run(request, context) {
    const call = { fun: 'state.show_sls', args: [], kwargs: dict(request) };
    const { id, value, retcode } = await callHere(context, call);
    return { value: dict({ [id]: value }), retcode };
  },
});
