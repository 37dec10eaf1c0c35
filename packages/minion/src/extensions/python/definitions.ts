import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { anyValue } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction, Outcome, type FunctionDefinition } from '../../define/define-function.ts';
import { defineState, type StateDefinition } from '../../define/define-state.ts';
import { noPaths } from '../../define/locks.ts';
import type { Extension } from '../../sync/installed.ts';
import type { Loader } from '../extensions.ts';
import { jobFrame, pythonOrigins } from './job-frame.ts';
import { loadModule, request, type PythonFunction } from './request.ts';
import { blindPlan } from './state.ts';

function parametersOf({ parameters }: PythonFunction): Parameters {
  return Object.fromEntries(
    parameters.map(({ name, kind, default: fallback }) => {
      const optional = fallback === undefined ? anyValue.optional() : anyValue.default(fallback);
      const schemas = {
        required: anyValue,
        optional,
        rest: restArguments,
        keywords: otherKeywords,
      };
      return [name, schemas[kind]];
    }),
  );
}

/** The arguments that were given, by their parameters' names. */
function given(args: Arguments<Parameters>): Dict {
  const pairs = Object.entries(args).filter(([, value]) => value !== undefined);
  return new Dict(pairs.map(([name, value]) => [name, anyValue.parse(value)] as const));
}

/** A loader that makes a definition of each function. `make` may pass one over. */
function loader<T extends object>(
  make: (file: Extension, described: PythonFunction, all: PythonFunction[]) => T | undefined,
): Loader<T> {
  return async (file, context) => {
    const loaded = await loadModule(await jobFrame(context, { file: file.label }), file);
    if (!loaded || 'reason' in loaded) return loaded ?? undefined;
    if (!file.modules.includes(loaded.module)) {
      const advice = `write __virtualname__ = '${loaded.module}' in it`;
      throw new BrineError(`${file.label}: its name is worked out as it runs; ${advice}`);
    }
    const definitions = new Map<string, T>();
    for (const described of loaded.functions) {
      const definition = make(file, described, loaded.functions);
      if (!definition) continue;
      definitions.set(described.name, definition);
      pythonOrigins.set(definition, [file.path, described.name]);
    }
    return { module: loaded.module, definitions };
  };
}

const valueAndRetcode = z.tuple([anyValue, z.int()]);

export const loadFunctions = loader<FunctionDefinition>((file, described) =>
  defineFunction({
    summary: described.doc,
    args: parametersOf(described),
    // A Python function declares no effect, so it is taken to change the host.
    effect: 'changes-host',
    async run(args, context) {
      const frame = await jobFrame(context, { file: file.label });
      const returned = await request(frame, 'call', file.path, described.name, given(args));
      return new Outcome(...valueAndRetcode.parse(returned));
    },
  }),
);

/** Its `returner` and `event_return` are called as any function is. */
export const loadReturner = loadFunctions;

export const loadBeacon = loadFunctions;

export const loadPillar = loader<FunctionDefinition>((file, { name, doc }) => {
  if (name !== 'ext_pillar') return undefined;
  return defineFunction({
    summary: doc,
    args: { args: restArguments, kwargs: otherKeywords },
    effect: 'changes-host',
    async run({ args, kwargs }, context): Promise<Value> {
      const frame = await jobFrame(context, { file: file.label });
      return request(frame, 'fetch_pillar', file.path, context.id, args, kwargs);
    },
  });
});

export const loadTop = loader<FunctionDefinition>((file, { name, doc }) => {
  if (name !== 'top') return undefined;
  return defineFunction({
    summary: doc,
    // As in Salt, the module reads its settings from `__opts__`.
    args: { args: restArguments },
    effect: 'reads-host',
    run: async (_, context) =>
      request(await jobFrame(context, { file: file.label }), 'fetch_top', file.path),
  });
});

export const loadStates = loader<StateDefinition>((file, described, all) => {
  const { name, doc } = described;
  const watches = all.some((other) => other.name === 'mod_watch');
  return defineState({
    summary: doc,
    args: parametersOf(described),
    // The states that it calls take their own locks.
    locks: noPaths,
    plan: (args, context) => blindPlan(file, context, ['run_state', name, given(args)]),
    onWatch: watches ? (_, context) => blindPlan(file, context, ['run_watch', name]) : undefined,
  });
});
