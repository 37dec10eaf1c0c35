import { otherKeywords, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { anyValue, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineRunner } from '../define.ts';
import { callHere } from '../orchestration/on-master.ts';

// The `state` functions that these call check the rest.
const passedOn = anyValue.optional();
const environment = scalarText.optional();

export const orchestrate = defineRunner({
  summary:
    'Run SLS files on the master. Their `salt` states send jobs to minions, call runners and wait for events.',
  args: {
    mods: anyValue,
    saltenv: environment,
    test: passedOn,
    exclude: passedOn,
    pillar: mapping.optional(),
    pillarenv: environment,
    pillar_enc: unsupported,
    orchestration_jid: scalarText.optional(),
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
  summary: 'Orchestrate states given as a mapping, in the form of an SLS.',
  args: { data: mapping, test: passedOn, kwargs: otherKeywords },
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
  summary: "The declarations of an orchestration's SLS files, as rendered on the master.",
  args: {
    mods: anyValue,
    saltenv: environment,
    test: passedOn,
    queue: passedOn,
    pillar: mapping.optional(),
    pillarenv: environment,
    pillar_enc: unsupported,
  },
  effect: 'reads',
  async run(request, context) {
    const call = { fun: 'state.show_sls', args: [], kwargs: dict(request) };
    const { id, value, retcode } = await callHere(context, call);
    return { value: dict({ [id]: value }), retcode };
  },
});
