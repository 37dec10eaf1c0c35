import { flag } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { names } from '../../engine/name-lists.ts';
import { DISABLED_GRAIN, disabledPatterns } from '../../engine/request.ts';
import { describeHolder } from '../../engine/run/run-lock.ts';

export * from './apply.ts';
export * from './check.ts';
export * from './show.ts';

export const traits: FunctionTraits = { changesMinion: true };

export const running = defineFunction({
  summary: 'A line on the state run that is under way on this host, if there is one.',
  args: { concurrent: flag.default(false) },
  effect: 'reads-host',
  run: ({ concurrent }, context) => (concurrent ? [] : [describeHolder(context) ?? []].flat()),
});

async function turn(context: Context, states: string[], to: 'enabled' | 'disabled'): Promise<Dict> {
  const disabled = new Set(await disabledPatterns(context));
  const lines = states.map((name) => {
    const already = disabled.has(name) === (to === 'disabled');
    if (to === 'disabled') disabled.add(name);
    else disabled.delete(name);
    return `Info: ${name} state ${already ? 'already ' : ''}${to}.`;
  });
  await invoke(context, 'grains.setval', [DISABLED_GRAIN, [...disabled]]);
  return dict({ res: true, msg: lines.join('\n') });
}

export const disable = defineFunction({
  summary: 'Refuse to run `highstate`, some SLS files or some state functions on this minion.',
  args: { states: names },
  effect: 'changes-host',
  run: ({ states }, context) => turn(context, states, 'disabled'),
});

export const enable = defineFunction({
  summary: 'Undo `state.disable`.',
  args: { states: names },
  effect: 'changes-host',
  run: ({ states }, context) => turn(context, states, 'enabled'),
});

export const list_disabled = defineFunction({
  summary: 'What `state.disable` has turned off.',
  args: {},
  effect: 'pure',
  run: (_, context) => disabledPatterns(context),
});
