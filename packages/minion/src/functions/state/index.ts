import type { ModuleDoc } from '@brine/common/registry/registry.ts';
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
export * from './pause.ts';
export * from './requests.ts';
export * from './show.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Apply states, and show what would be applied. A state declares how something on a host should be, and an SLS file holds states.',
  example: `
brine '*' state.apply test=True
brine web1 state.apply motd pillar='{site: {name: demo}}'
brine web1 state.show_top`,
  guide: 'states.md',
  differences: [
    'An unknown keyword of `state.apply`, such as `tset=True`, is an error. Salt ignores it, and the run is real.',
    'The `state.show_*` functions work while a state run is under way. Salt refuses them then.',
  ],
};

export const traits: FunctionTraits = { changesMinion: true };

export const running = defineFunction({
  summary:
    'Return a list with one line about the state run that is under way on this host, or an empty list if there is none.',
  args: {
    concurrent: flag
      .default(false)
      .describe('Return an empty list in any case, since a concurrent run need not wait.'),
  },
  effect: 'reads-host',
  run: ({ concurrent }, context) => (concurrent ? [] : [describeHolder(context) ?? []].flat()),
});

export const clear_cache = defineFunction({
  summary:
    'Return an empty list. Every run compiles its states anew, so there are no compiled states to remove. To remove cached files, use `saltutil.clear_cache`.',
  args: {},
  differences: ['Salt removes and lists the compiled states that it keeps for `cache=True`.'],
  effect: 'pure',
  run: () => [],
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
  summary:
    'Make this minion refuse some state runs or states, until `state.enable`. The list is kept in the grain `state_runs_disabled`.',
  args: {
    states: names.describe(
      'What to refuse: `highstate`, names of SLS files, or globs of state functions such as `pkg.*`.',
    ),
  },
  effect: 'changes-host',
  run: ({ states }, context) => turn(context, states, 'disabled'),
});

export const enable = defineFunction({
  summary: 'Allow again what `state.disable` turned off.',
  args: { states: names.describe('What to allow, spelt as `state.list_disabled` shows it.') },
  effect: 'changes-host',
  run: ({ states }, context) => turn(context, states, 'enabled'),
});

export const list_disabled = defineFunction({
  summary: 'Return a list of what `state.disable` has turned off.',
  args: {},
  differences: ['With nothing disabled, it returns an empty list. Salt returns empty text.'],
  effect: 'pure',
  run: (_, context) => disabledPatterns(context),
});
