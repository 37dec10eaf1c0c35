import * as z from 'zod';
import type { Call } from '@brine/common/cli/arguments.ts';
import { isExpected } from '@brine/common/errors/error.ts';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { equals } from '@brine/common/values/compare.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { fixedGrains, type Grains } from '../../define/grains.ts';
import { showLow } from '../compile/low.ts';
import { names } from '../name-lists.ts';
import { REQUEST } from '../request.ts';
import { act } from '../run/act.ts';
import { outsideRun, ownArguments } from '../run/execute.ts';
import { statesOf, type CheckLimits } from './check.ts';

/** Whether `whole` contains all of `part`. Undefined stands for a grain that is not set. */
function isPartOf(part: Value | undefined, whole: Value | undefined): boolean {
  if (part === undefined || whole === undefined) return part === undefined;
  if (part instanceof Dict && whole instanceof Dict)
    return [...part].every(([key, item]) => isPartOf(item, whole.get(key)));
  if (Array.isArray(part) && Array.isArray(whole))
    return part.every((item) => whole.some((other) => equals(item, other)));
  return equals(part, whole);
}

/** Grains in memory. A write is kept only if `reported` shows that the minion has made it too. */
function following(approved: Dict, reported: Dict): Grains {
  return {
    ...fixedGrains(async () => approved),
    edit(edit, destructive) {
      const written = edit(deepCopy(approved));
      for (const [name, given] of written) {
        const [before, now] = [approved.get(name), reported.get(name)];
        const value = given === null && destructive ? undefined : given;
        const removalIsPending = !isPartOf(before, value) && isPartOf(before, now);
        if (!isPartOf(value, now) || removalIsPending) continue;
        if (value === undefined) approved.delete(name);
        else approved.set(name, value);
      }
      return written;
    },
  };
}

/** Whether a state does nothing but write grains. */
async function writesGrains(
  { states, functions }: Context,
  name: string,
  declaration: Dict,
): Promise<boolean> {
  const traits = await states.traitsOf(name);
  if (!traits.calls) return traits.setsGrains ?? false;
  const called = await Promise.all(traits.calls(declaration).map((fun) => functions.traitsOf(fun)));
  return called.every(({ setsGrains }) => setsGrains === 'itself');
}

async function applyState(context: Context, name: string, declaration: Dict): Promise<void> {
  const definition = (await writesGrains(context, name, declaration))
    ? await context.states.builtIn.get(name)
    : undefined;
  if (!definition) return;
  const own = ownArguments({ args: declaration }, definition);
  const { values: args } = bindArguments(definition.args, [], own);
  const builtIn = { ...context, functions: context.functions.builtIn };
  await act({ name, definition, args, dry: false }, outsideRun(builtIn, declaration));
}

const { saltenv, pillarenv, pillar } = REQUEST;
const stateRun = z.object({ saltenv, pillarenv, pillar, test: flag.optional() });
const single = z.tuple([scalarText, scalarText]);

/** An error here either happens on the minion too, or cannot be predicted. Nothing is approved. */
const ignoringErrors = (work: () => unknown): Promise<unknown> =>
  Promise.resolve()
    .then(work)
    .catch((error: unknown) => {
      if (!isExpected(error) && !(error instanceof z.ZodError)) throw error;
    });

async function follow(
  context: Context,
  { fun, args, kwargs }: Call,
  limits: CheckLimits,
): Promise<void> {
  if ((await context.functions.traitsOf(fun)).setsGrains === 'itself') {
    const definition = await context.functions.builtIn.require(fun);
    if (definition.effect === 'changes-host')
      await runDefinition(context, fun, definition, args, kwargs);
    return;
  }
  const request = stateRun.parse(Object.fromEntries(kwargs));
  if (request.test) return;
  if (fun === 'state.single') {
    const [state, name] = single.parse(
      [...args, kwargs.get('fun'), kwargs.get('name')].filter(Boolean),
    );
    return applyState(context, state, new Dict(kwargs).set('name', name));
  }
  const [only, given] =
    fun === 'state.sls_id' ? [args[0] ?? kwargs.get('id_'), args[1]] : [undefined, args[0]];
  const mods = fun === 'state.highstate' ? [] : names.parse(given ?? kwargs.get('mods') ?? []);
  const { pillar: _, ...compilingItsOwn } = context;
  for (const state of await statesOf(compilingItsOwn, { ...limits, ...request, mods })) {
    const declaration = showLow(state);
    if (only !== undefined && declaration.get('__id__') !== only) continue;
    await ignoringErrors(() => applyState(context, `${state.module}.${state.fun}`, declaration));
  }
}

/**
 * The grains of `context`, with the changes that `calls` make and that `reported` confirms. It runs
 * on the master, which therefore need not trust a minion about what its job did.
 */
export async function foreseeGrains(
  context: Context,
  calls: readonly Call[],
  reported: Dict,
  limits: CheckLimits,
): Promise<Dict> {
  const grains = following(deepCopy(await context.grains.current()), reported);
  for (const call of calls)
    await ignoringErrors(() => follow({ ...context, grains }, call, limits));
  return grains.current();
}
