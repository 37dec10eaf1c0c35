import * as z from 'zod';
import { readText } from '@brine/common/files/read-text.ts';
import { render } from '@brine/common/render/render.ts';
import type { Source } from '@brine/common/render/scope.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, truthy, type Value } from '@brine/common/values/value.ts';
import { otherKeywords, type Arguments, type Parameters } from '../api/bind-arguments.ts';
import type { Context } from '../api/context.ts';
import { defineFunction, Outcome, type FunctionDefinition } from '../api/define-function.ts';
import { templateScope } from '../api/template-scope.ts';
import { lower } from '../engine/compile/compile.ts';
import { showHigh, type High } from '../engine/compile/declaration.ts';
import { loadRendered, loadSelection } from '../engine/compile/load.ts';
import { lowStates, showLow, type LowState } from '../engine/compile/low.ts';
import { applyTop, withTop } from '../engine/highstate.ts';
import { answer, applyHigh, COMPILE_ERROR, disabledPatterns } from '../engine/request.ts';
import { exclusively, refusal, REQUEST, type Request } from '../engine/request.ts';
import { describeHolder } from '../engine/run/run-lock.ts';
import { syncBeforeRun } from '../extensions/kinds.ts';
import { builtInStates } from '../states/built-in.ts';

type Answer = Promise<Value | Outcome>;

function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Dict) return [value];
  return value === null
    ? []
    : str(value)
        .split(/\s*,\s*/)
        .filter(Boolean);
}

/** A list, or text with commas. */
const items = anyValue.transform(itemsOf);
const names = items.transform((list) => list.map(str));
const someNames = names.pipe(z.array(z.string()).min(1, 'expected the name of an SLS'));

const { test: dryRun, queue } = REQUEST;
const exclude = items.optional();
const HIGHSTATE = { ...REQUEST, exclude, whitelist: names.optional() };
const SLS = { test: dryRun, exclude, queue, sync_mods: anyValue.optional() };
const APPLY = { mods: names.optional(), ...SLS, ...HIGHSTATE };

interface Spec<P extends Parameters> {
  readonly summary: string;
  readonly args: P;
  run(args: Arguments<P>, context: Context): Answer;
}

const applying = <P extends Parameters>(spec: Spec<P>): FunctionDefinition =>
  defineFunction({ ...spec, effect: 'changes-host', heavy: true, output: 'highstate' });

const showing = <P extends Parameters>(spec: Spec<P>): FunctionDefinition =>
  defineFunction({ ...spec, effect: 'reads-host', heavy: true });

const loadSls = (context: Context, mods: readonly string[]): Promise<High> =>
  loadSelection(context, new Map([[context.saltenv, mods]]));

const loadData = (context: Context, value: Dict): Promise<High> =>
  loadRendered(context, { value, placeOf: () => undefined }, 'the arguments');

async function loadTemplate(context: Context, source: Source): Promise<High> {
  const rendered = await render(source, templateScope(context), { sls: '' });
  return loadRendered(context, rendered, source.label);
}

/** Runs the declarations that `load` gives, as the host's one state run. */
function applyLoaded(
  outer: Context,
  fun: string,
  request: Request & { exclude?: Value[]; id_?: string; sync_mods?: Value },
  load: (context: Context) => Promise<High>,
): Answer {
  const limits = { exclude: request.exclude, only: request.id_ };
  return exclusively(outer, fun, request, async () => {
    if (truthy(request.sync_mods ?? null)) await syncBeforeRun(outer, request.saltenv);
    return answer(outer, request, async (context) =>
      applyHigh(context, request, await load(context), limits),
    );
  });
}

async function applySls(
  context: Context,
  fun: string,
  request: Request & { mods: string[] },
): Answer {
  const patterns = await disabledPatterns(context);
  const disabled = request.mods.filter((name) => patterns.includes(name));
  const explain = (name: string): string =>
    `The state file "${name}" is currently disabled, to re-enable, run state.enable ${name}.`;
  if (disabled.length > 0) return new Outcome(disabled.map(explain), COMPILE_ERROR);
  return applyLoaded(context, fun, request, (inner) => loadSls(inner, request.mods));
}

async function applyHighstate(
  outer: Context,
  fun: string,
  request: Arguments<typeof HIGHSTATE>,
): Answer {
  if ((await disabledPatterns(outer)).includes('highstate')) {
    const message = 'Salt highstate run is disabled. To re-enable, run state.enable highstate';
    return refusal([{ message }]);
  }
  return exclusively(outer, fun, request, async () => {
    await syncBeforeRun(outer, request.saltenv);
    return answer(outer, request, (context) => applyTop(context, request));
  });
}

function applyEither(context: Context, fun: string, args: Arguments<typeof APPLY>): Answer {
  const { mods = [] } = args;
  return mods.length > 0
    ? applySls(context, fun, { ...args, mods })
    : applyHighstate(context, fun, args);
}

export const apply = applying({
  summary: 'Apply the SLS files named in `mods`, or without any, all that the top file assigns.',
  args: APPLY,
  run: (args, context) => applyEither(context, 'state.apply', args),
});

export const test = applying({
  summary: '`state.apply` as a dry run.',
  args: APPLY,
  run: (args, context) => applyEither(context, 'state.test', { ...args, test: true }),
});

export const highstate = applying({
  summary: 'Apply all that the top file assigns to this minion.',
  args: HIGHSTATE,
  run: (args, context) => applyHighstate(context, 'state.highstate', args),
});

export const top = applying({
  summary: 'Apply all that another top file assigns to this minion.',
  args: { topfn: scalarText, ...HIGHSTATE },
  run(args, context) {
    const config = { ...context.config, state_top: args.topfn };
    return applyHighstate({ ...context, config }, 'state.top', args);
  },
});

export const sls = applying({
  summary: 'Apply some SLS files.',
  args: { mods: someNames, ...SLS, ...REQUEST },
  run: (args, context) => applySls(context, 'state.sls', args),
});

export const sls_id = applying({
  summary: 'Apply one ID of some SLS files, with what it requires.',
  args: { id_: scalarText, mods: someNames, ...REQUEST },
  run: (args, context) => applySls(context, 'state.sls_id', args),
});

export const single = applying({
  summary: 'Apply one state, with its arguments given as keywords.',
  args: { fun: scalarText, name: scalarText, ...REQUEST, kwargs: otherKeywords },
  async run(args, outer) {
    const { fun, name, kwargs } = args;
    if (!(await builtInStates.get(fun))) {
      return refusal([{ message: `Specified state '${fun}' was not found` }]);
    }
    const data = new Dict([[name, dict({ [fun]: [kwargs] })]]);
    return applyLoaded(outer, 'state.single', args, (context) => loadData(context, data));
  },
});

export const high = applying({
  summary: 'Apply states given as a mapping, in the form of an SLS.',
  args: { data: mapping, ...REQUEST },
  run: (args, outer) =>
    applyLoaded(outer, 'state.high', args, (context) => loadData(context, args.data)),
});

export const template = applying({
  summary: 'Apply an SLS file that lies on this host.',
  args: { tem: scalarText, ...REQUEST },
  run(args, outer) {
    const path = args.tem.endsWith('.sls') ? args.tem : `${args.tem}.sls`;
    const source = { path, label: path, text: readText(path, path) };
    return applyLoaded(outer, 'state.template', args, (context) => loadTemplate(context, source));
  },
});

export const template_str = applying({
  summary: 'Apply an SLS given as text.',
  args: { tem: scalarText, ...REQUEST },
  run: (args, outer) =>
    applyLoaded(outer, 'state.template_str', args, (context) =>
      loadTemplate(context, { label: 'the template', text: args.tem }),
    ),
});

type Show = (loaded: High) => Value | Outcome;

const unlessBroken = (loaded: High, show: Show): Value | Outcome =>
  loaded.problems.length > 0 ? refusal(loaded.problems) : show(loaded);

const showingSls = (summary: string, show: Show): FunctionDefinition =>
  showing({
    summary,
    args: { mods: someNames, ...REQUEST },
    run: (args, outer) =>
      answer(outer, args, async (context) => unlessBroken(await loadSls(context, args.mods), show)),
  });

const showingHighstate = (summary: string, show: Show): FunctionDefinition =>
  showing({
    summary,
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

export const show_sls = showingSls('The declarations of some SLS files, as rendered.', showHigh);

export const show_low_sls = showingSls(
  'The single states of some SLS files in order, before `extend`, `exclude` and requisites.',
  ({ declarations }) => lowStates(declarations).map(showLow),
);

export const show_highstate = showingHighstate(
  'The declarations of all that the top file assigns, as rendered.',
  showHigh,
);

export const show_lowstate = showingHighstate(
  'The single states of the highstate in order, before requisites move any.',
  (loaded) => withLowStates(loaded, (states) => states.map(showLow)),
);

export const show_states = showingHighstate(
  'The SLS files that have states in the highstate.',
  (loaded) => withLowStates(loaded, (states) => [...new Set(states.map((state) => state.sls))]),
);

export const show_top = showing({
  summary: 'The SLS names that the top file assigns to this minion, by environment.',
  args: REQUEST,
  run: (args, outer) =>
    answer(outer, args, (context) =>
      withTop(context, async (chosen) => new Dict(Array.from(chosen, ([e, all]) => [e, [...all]]))),
    ),
});

export const sls_exists = showing({
  summary: 'Whether some SLS files all exist and render.',
  args: { mods: someNames, ...REQUEST },
  run: (args, outer) =>
    answer(outer, args, async (c) => (await loadSls(c, args.mods)).problems.length === 0),
});

export const id_exists = showing({
  summary: 'Whether some SLS files declare all of these IDs.',
  args: { ids: names, mods: someNames, ...REQUEST },
  run: (args, outer) =>
    answer(outer, args, async (context) =>
      unlessBroken(await loadSls(context, args.mods), ({ declarations }) =>
        args.ids.every((wanted) => declarations.some(({ id }) => id === wanted)),
      ),
    ),
});

export const running = defineFunction({
  summary: 'A line on the state run that is under way on this host, if there is one.',
  args: { concurrent: flag.default(false) },
  effect: 'reads-host',
  run: ({ concurrent }, context) => (concurrent ? [] : [describeHolder(context) ?? []].flat()),
});
