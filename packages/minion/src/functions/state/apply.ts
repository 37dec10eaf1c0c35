import { readText } from '@brine/common/files/read-text.ts';
import {
  otherKeywords,
  type Arguments,
  type Parameters,
} from '@brine/common/registry/bind-arguments.ts';
import { render } from '@brine/common/render/render.ts';
import type { Source } from '@brine/common/trees/source.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';
import type { FunctionDefinition, FunctionSpec } from '../../define/define-function.ts';
import { templateScope } from '../../define/template-scope.ts';
import { emptyHigh, type High } from '../../engine/compile/declaration.ts';
import { loadRendered, loadSls } from '../../engine/compile/load.ts';
import { applyTop } from '../../engine/highstate.ts';
import { items, names, someNames } from '../../engine/name-lists.ts';
import { answer, applyHigh, COMPILE_ERROR, disabledPatterns } from '../../engine/request.ts';
import { exclusively, refusal, REQUEST, type Request } from '../../engine/request.ts';
import { syncBeforeRun } from '../../sync/kinds.ts';

type Answer = Promise<Value | Outcome>;

const { test: dryRun, queue } = REQUEST;
const exclude = items
  .optional()
  .describe('SLS files to leave out, by name or glob. In a list, `{id: ID}` leaves out one state.');
const HIGHSTATE = {
  ...REQUEST,
  exclude,
  whitelist: names
    .optional()
    .describe(
      'In a highstate, apply only these of the SLS files that the top file assigns, with what they include.',
    ),
};
const SLS = {
  test: dryRun,
  exclude,
  queue,
  sync_mods: takes(
    'True or False',
    anyValue
      .optional()
      .describe(
        "Fetch all the tree's custom modules before applying the SLS files. A highstate does that by default.",
      ),
  ),
};
const APPLY = {
  mods: names
    .optional()
    .describe(
      'The SLS files to apply, such as `web,db.schema`. Without any, it applies the highstate.',
    ),
  ...SLS,
  ...HIGHSTATE,
};

const applying = <P extends Parameters>(
  spec: Omit<FunctionSpec<P>, 'effect'>,
): FunctionDefinition =>
  defineFunction({ ...spec, effect: 'changes-host', heavy: true, output: 'highstate' });

const ARGUMENTS = { file: 'the arguments' };

const loadData = (context: Context, value: Dict): Promise<High> =>
  loadRendered(context, { value, placeOf: () => undefined }, ARGUMENTS.file);

function loneState({ saltenv }: Context, id: string, name: string, given: Dict): High {
  const [module = '', fun] = name.split('.');
  const args = Array.from(given, ([key, value]) => ({ key: str(key), value, place: ARGUMENTS }));
  const origin = { sls: '', saltenv, place: ARGUMENTS };
  const declaration = { ...origin, id, module, fun, args, written: [], warnings: [] };
  return { ...emptyHigh(), declarations: [declaration] };
}

/** What ties an SLS file to others in the tree. Salt's list also has this misspelling of `extend`. */
const TREE_ONLY = ['include', 'exclude', 'extends'];

async function loadTemplate(context: Context, source: Source): Promise<High> {
  const rendered = await render(source, templateScope(context), { sls: '' });
  const key = TREE_ONLY.find((one) => rendered.value instanceof Dict && rendered.value.has(one));
  if (key) {
    const message = `The '${key}' declaration found on '${source.path ?? '<template-str>'}' is invalid when rendering single templates`;
    return { ...emptyHigh(), problems: [{ message }] };
  }
  return loadRendered(context, rendered, source.label);
}

/** Runs the declarations that `load` returns, while no other state run is in progress. */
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
    if (outer.config.autoload_dynamic_modules) await syncBeforeRun(outer, request.saltenv);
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
  summary:
    'Apply some SLS files, or without any the highstate, which is all that the top file assigns to this minion. It returns the result of each state.',
  args: APPLY,
  setsGrains: 'by-states',
  run: (args, context) => applyEither(context, 'state.apply', args),
});

export const test = applying({
  summary: 'Do a dry run of `state.apply`, which reports what would change and changes nothing.',
  args: { ...APPLY, test: dryRun.describe('Ignored, as the run is always dry.') },
  run: (args, context) => applyEither(context, 'state.test', { ...args, test: true }),
});

export const highstate = applying({
  summary: 'Apply all the SLS files that the top file assigns to this minion.',
  args: HIGHSTATE,
  setsGrains: 'by-states',
  run: (args, context) => applyHighstate(context, 'state.highstate', args),
});

export const top = applying({
  summary: 'Apply a highstate from another top file than the usual one.',
  args: {
    topfn: scalarText.describe(
      'The path of that top file in the state tree, such as `maintenance_top.sls`.',
    ),
    ...HIGHSTATE,
  },
  run(args, context) {
    const config = { ...context.config, state_top: args.topfn };
    return applyHighstate({ ...context, config }, 'state.top', args);
  },
});

export const sls = applying({
  summary: 'Apply some SLS files, whatever the top file says.',
  args: {
    mods: someNames.describe('The SLS files to apply, such as `web,db.schema`.'),
    ...SLS,
    ...REQUEST,
  },
  setsGrains: 'by-states',
  run: (args, context) => applySls(context, 'state.sls', args),
});

export const sls_id = applying({
  summary: 'Apply the states under one ID, and those that they require.',
  args: {
    id_: scalarText.describe('The ID, which is the top-level key of the states in their SLS file.'),
    mods: someNames.describe('The SLS files to look for the ID in, such as `web`.'),
    ...REQUEST,
  },
  differences: ['`extend`, `exclude` and `listen` apply as in any run. Salt ignores them here.'],
  setsGrains: 'by-states',
  run: (args, context) => applySls(context, 'state.sls_id', args),
});

/** Many states have a `force` argument, so `state.single` passes it on to the state. */
const { force: _, ...SINGLE } = REQUEST;
/** Arguments of `state.single` that are also passed to the state, if it has them. */
const SHARED_WITH_STATE = ['show_changes'] as const;

export const single = applying({
  summary: 'Apply one state that is given as arguments, with no SLS file.',
  args: {
    fun: scalarText.describe('The state function, such as `pkg.installed`.'),
    name: scalarText
      .nullable()
      .describe(
        "The state's `name`, such as a package or a path. It is also its ID. It may be None for a state that takes its subjects from another argument, such as `pkgs`.",
      ),
    ...SINGLE,
    kwargs: otherKeywords.describe(
      'The other arguments of the state, such as `mode=644`. `force` goes to the state too.',
    ),
  },
  setsGrains: 'by-states',
  async run(args, outer) {
    const { fun, name, kwargs } = args;
    const definition = await outer.states.get(fun);
    if (!definition) return refusal([{ message: `Specified state '${fun}' was not found` }]);
    for (const key of SHARED_WITH_STATE) {
      if (args[key] !== undefined && Object.hasOwn(definition.args, key))
        kwargs.set(key, args[key]);
    }
    return applyLoaded(outer, 'state.single', { ...args, force: false }, async (context) =>
      loneState(context, str(name), fun, kwargs),
    );
  },
});

export const high = applying({
  summary: 'Apply states that are given as data, with no SLS file.',
  args: {
    data: mapping.describe(
      'The states as an SLS file would have them, such as `{vim: {pkg.installed: []}}`.',
    ),
    ...REQUEST,
  },
  run: (args, outer) =>
    applyLoaded(outer, 'state.high', args, (context) => loadData(context, args.data)),
});

export const template = applying({
  summary: "Apply an SLS file from this host's disk, instead of from the state tree.",
  args: {
    tem: scalarText.describe('The path of the file. `.sls` is added if it does not end in that.'),
    ...REQUEST,
  },
  run(args, outer) {
    const path = args.tem.endsWith('.sls') ? args.tem : `${args.tem}.sls`;
    const source = { path, label: path, text: readText(path, path) };
    return applyLoaded(outer, 'state.template', args, (context) => loadTemplate(context, source));
  },
});

export const template_str = applying({
  summary: 'Render a text as an SLS file, and apply it.',
  args: {
    tem: scalarText.describe('The content of the SLS file, which may use Jinja.'),
    ...REQUEST,
  },
  run: (args, outer) =>
    applyLoaded(outer, 'state.template_str', args, (context) =>
      loadTemplate(context, { label: 'the template', text: args.tem }),
    ),
});
