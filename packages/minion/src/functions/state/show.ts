import type { Parameters } from '@brine/common/registry/bind-arguments.ts';
import { expandSls, listSls } from '@brine/common/trees/sls.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type Outcome } from '../../define/define-function.ts';
import type { FunctionDefinition, FunctionSpec } from '../../define/define-function.ts';
import { lower } from '../../engine/compile/compile.ts';
import { showHigh, type High } from '../../engine/compile/declaration.ts';
import { loadSelection, loadSls } from '../../engine/compile/load.ts';
import { lowStates, showLow, type LowState } from '../../engine/compile/low.ts';
import { withTop } from '../../engine/highstate.ts';
import { names, someNames } from '../../engine/name-lists.ts';
import { answer, refusal, REQUEST } from '../../engine/request.ts';

const RUNS_NOTHING = 'It runs no state, and ignores the arguments that only affect a run.';

const mods = someNames.describe('The SLS files to render, such as `web,db.schema`.');

const showing = <P extends Parameters>(spec: Omit<FunctionSpec<P>, 'effect'>): FunctionDefinition =>
  defineFunction({
    ...spec,
    summary: `${spec.summary} ${RUNS_NOTHING}`,
    effect: 'reads-host',
    heavy: true,
  });

type Show = (loaded: High) => Value | Outcome;

const unlessBroken = (loaded: High, show: Show): Value | Outcome =>
  loaded.problems.length > 0 ? refusal(loaded.problems) : show(loaded);

const showingSls = (summary: string, show: Show): FunctionDefinition =>
  showing({
    summary,
    args: { mods, ...REQUEST },
    run: (args, outer) =>
      answer(outer, args, async (context) => unlessBroken(await loadSls(context, args.mods), show)),
  });

const showingHighstate = (
  summary: string,
  show: Show,
  differences?: readonly string[],
): FunctionDefinition =>
  showing({
    summary,
    differences,
    args: REQUEST,
    run: (args, outer) =>
      answer(outer, args, (context) =>
        withTop(context, async (chosen) =>
          unlessBroken(await loadSelection(context, chosen), show),
        ),
      ),
  });

function withLowStates(
  loaded: High,
  show: (states: readonly LowState[]) => Value,
): Value | Outcome {
  const { states, problems } = lower(loaded);
  return problems.length > 0 ? refusal(problems) : show(states);
}

export const show_sls = showingSls(
  'Return the states of some SLS files by ID, as their templates render them.',
  showHigh,
);

export const show_low_sls = showingSls(
  'Return the states of some SLS files as a flat list in order, before `extend`, `exclude` and requisites are applied.',
  ({ declarations }) => lowStates(declarations).map(showLow),
);

export const show_highstate = showingHighstate(
  'Return the states of all the SLS files that the top file assigns to this minion, by ID.',
  showHigh,
  ['A malformed declaration gives the same error as in a run. Salt shows it.'],
);

export const show_lowstate = showingHighstate(
  'Return the states of the highstate as a flat list in order. `extend` and `exclude` are applied, but requisites have not yet moved any state.',
  (loaded) => withLowStates(loaded, (states) => states.map(showLow)),
);

export const show_states = showingHighstate(
  'Return the names of the SLS files that contribute states to the highstate.',
  (loaded) => withLowStates(loaded, (states) => [...new Set(states.map((state) => state.sls))]),
);

export const show_top = showing({
  summary:
    'Return the names of the SLS files that the top file assigns to this minion, by environment.',
  args: REQUEST,
  run: (args, outer) =>
    answer(outer, args, (context) =>
      withTop(
        context,
        async (chosen) => new Dict(Array.from(chosen, ([e, all]) => [e, [...all]])),
        { lenient: true },
      ),
    ),
});

export const show_state_usage = showing({
  summary:
    'Return the SLS files of each environment, under `used` if the top file assigns them to this minion, and otherwise under `unused`. A file that is only included counts as unused.',
  args: REQUEST,
  differences: ['A file that the top file assigns by a glob counts as used. In Salt it does not.'],
  run: (args, outer) =>
    answer(outer, args, (context) =>
      withTop(context, async (chosen) => {
        const { tree } = context;
        const usage = new Dict();
        for (const saltenv of await tree.environments()) {
          const patterns = chosen.get(saltenv) ?? [];
          const expanded = await Promise.all(patterns.map((sls) => expandSls(tree, saltenv, sls)));
          const assigned = new Set(expanded.flat());
          const all = await listSls(tree, saltenv);
          const used = all.filter((sls) => assigned.has(sls));
          const unused = all.filter((sls) => !assigned.has(sls));
          const counts = {
            count_all: all.length,
            count_used: used.length,
            count_unused: unused.length,
          };
          usage.set(saltenv, dict({ used, unused, ...counts }));
        }
        return usage;
      }),
    ),
});

export const sls_exists = showing({
  summary: 'Return whether some SLS files all exist and render.',
  args: { mods, ...REQUEST },
  run: (args, outer) =>
    answer(outer, args, async (c) => (await loadSls(c, args.mods)).problems.length === 0),
});

export const id_exists = showing({
  summary: 'Return whether some SLS files declare all of the given IDs.',
  args: { ids: names.describe('The IDs to look for.'), mods, ...REQUEST },
  run: (args, outer) =>
    answer(outer, args, async (context) =>
      unlessBroken(await loadSls(context, args.mods), ({ declarations }) =>
        args.ids.every((wanted) => declarations.some(({ id }) => id === wanted)),
      ),
    ),
});
