import * as z from 'zod';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { BadArguments, bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, describeIssue, fields, mapping } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import type { Applied, Plan, StateContext } from '../../define/define-state.ts';
import { droppedSafeguard } from '../../engine/compile/safeguards.ts';
import { act } from '../../engine/run/act.ts';
import { ownArguments } from '../../engine/run/execute.ts';
import { WouldAct } from '../../host/would-act.ts';
import type { Extension } from '../../sync/installed.ts';
import { jobFrame, lookUp, nestedCall } from './job-frame.ts';
import { request, type Frame } from './request.ts';

const lines = anyValue.transform((value) => [value].flat().map(str));

const stateResult = fields(
  z.object({
    result: z.boolean().nullable(),
    changes: mapping,
    comment: lines.transform((all) => all.join('\n')),
    warnings: lines.default([]),
  }),
);

/** Runs a state for `__states__`. As in Salt, it gets no guards or requisites. */
async function callState(outer: StateContext, given: Value[], dry: boolean): Promise<Dict> {
  const [dotted, args, keywords] = nestedCall.parse(given);
  const definition = await outer.states.require(dotted);
  const kwargs = ownArguments({ args: keywords }, definition);
  const { values, unknown } = bindArguments(definition.args, args, kwargs);
  for (const key of unknown) {
    const stray = `'${key}' is not an argument of ${dotted}`;
    const why = droppedSafeguard(key, kwargs, definition.args, false);
    if (why !== undefined) throw new BadArguments(stray + why);
    outer.warn(stray);
  }
  const [[state, fun], name] = [dotted.split('.'), args[0] ?? keywords.get('name')];
  const origin = [...outer.declaration].filter(([key]) => str(key).startsWith('__'));
  const declaration = new Dict([...origin, ...keywords, ...dict({ state, fun, name })]);
  const context = { ...outer, declaration, readOnly: dry && definition.untrusted };
  const { result, changes, comment } = await act(
    { name: dotted, definition, args: values, dry },
    context,
  );
  return dict({ name, changes, result, comment });
}

async function runState(
  file: Extension,
  outer: StateContext,
  dry: boolean,
  [operation, ...args]: [string, ...Value[]],
): Promise<Applied> {
  const context = dry
    ? { ...outer, readOnly: true, config: { ...outer.config, test: true } }
    : outer;
  const job = await jobFrame(context, { file: file.label });
  const refused: WouldAct[] = [];
  const frame: Frame = {
    ...job,
    test: dry,
    mappings: { ...job.mappings, low: async () => context.declaration },
    callbacks: {
      ...job.callbacks,
      states: (given) => lookUp(context.states, given),
      // A module may set `__opts__['test']` for a nested state, but cannot end a dry run with it.
      call_states: ([test, ...given]) => callState(context, given, dry || test === true),
    },
    onFault: (error) => error instanceof WouldAct && refused.push(error),
  };
  // The module may have caught the refusal, and then its own answer means nothing.
  const returned = await request(frame, operation, file.path, ...args).catch((error: unknown) => {
    if (refused.length === 0) throw error;
  });
  if (refused[0]) return { result: null, comment: refused[0].comment };
  const { data, error } = stateResult.safeParse(returned);
  if (error) {
    const reason = `a state must return its result, changes and comment (${describeIssue(error)})`;
    throw new SourceError(reason, { file: file.label });
  }
  for (const warning of data.warnings) context.warn(warning);
  return data;
}

/**
 * A Python state looks and acts in one call, and reads `__opts__['test']` to choose. So planning
 * runs nothing: the action calls it for real, and a dry run's prediction calls it in test mode.
 */
export function blindPlan(
  file: Extension,
  context: StateContext,
  call: [string, ...Value[]],
): Plan {
  return {
    kind: 'change',
    blind: true,
    changes: new Dict(),
    would: '',
    did: '',
    apply: () => runState(file, context, false, call),
    predict: () => runState(file, context, true, call),
  };
}
