import { readFileSync } from 'node:fs';
import type * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { toPlain, toValue } from '@brine/common/values/convert.ts';
import { anyValue, parseAs } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { change, defineState, type Plan, type StateDefinition } from '../../define/define-state.ts';
import { namedPath } from '../../define/locks.ts';
import type { Collector } from '../../grains/module-layers.ts';
import { WouldAct } from '../../host/would-act.ts';
import type { Extension } from '../../sync/installed.ts';
import type { Loader } from '../extensions.ts';
import { grainsContext, publishedContext, type ModuleHost } from './context.ts';
import { inDryRun } from './dry-run.ts';
import { loadExports, within, type ModuleFile } from './load.ts';
import * as shapes from './shapes.ts';

type Callable = (...args: unknown[]) => unknown;

/** A file's definitions by the names they are exported under. Other exports are its own affair. */
async function specsOf<T>(file: Extension, shape: z.ZodType<T>): Promise<[string, T][]> {
  const exported = Object.entries(await loadExports(file));
  return within(file, () => {
    const found = exported.filter(([, value]) => shapes.isDefinition(value));
    if (found.length > 0) return found.map(([name, spec]) => [name, parseAs(name, shape, spec)]);
    throw new BrineError('it exports no definition; start its name with _ if it is a library');
  });
}

function asFunction(
  file: Extension,
  name: string,
  spec: Omit<z.output<typeof shapes.functionSpec>, 'kind'>,
): FunctionDefinition {
  const caller = { file, name: `${file.name}.${name}` };
  return defineFunction({
    ...spec,
    run(args, context) {
      const run = (): Promise<Value> =>
        within(file, async () => toValue(await spec.run(args, publishedContext(context, caller))));
      return context.readOnly ? inDryRun(run) : run();
    },
  });
}

export const loadFunctions: Loader<FunctionDefinition> = async (file) => {
  const specs = await specsOf(file, shapes.functionSpec);
  const definitions = new Map(specs.map(([name, spec]) => [name, asFunction(file, name, spec)]));
  return { module: file.name, definitions };
};

export const loadPillar: Loader<FunctionDefinition> = async (file) => {
  const spec = new Map(await specsOf(file, shapes.pillarSpec)).get('default');
  if (!spec) throw new BrineError(`${file.label}: its definition must be the default export`);
  const { args, fetch: run } = spec;
  const fetch = asFunction(file, 'ext_pillar', { summary: '', args, effect: 'reads-host', run });
  return { module: file.name, definitions: new Map([['ext_pillar', fetch]]) };
};

export const loadBeacon: Loader<FunctionDefinition> = async (file) => {
  const spec = new Map(await specsOf(file, shapes.beaconSpec)).get('default');
  if (!spec) throw new BrineError(`${file.label}: its definition must be the default export`);
  const { ownOptions } = await import('../../define/beacons/entry.ts');
  const calling = (name: string, run: Callable = () => null): [string, FunctionDefinition] => {
    const own = asFunction(file, name, { summary: '', args: spec.args, effect: 'reads-host', run });
    const definition = defineFunction({
      summary: '',
      args: { items: anyValue },
      effect: 'reads-host',
      run: ({ items }, context) => runDefinition(context, file.name, own, [], ownOptions(items)),
    });
    return [name, definition];
  };
  // Binding the options to `args` is all that there is to validate.
  const all = [
    calling('validate', () => true),
    calling('beacon', spec.poll),
    calling('close', spec.close),
  ];
  return { module: file.name, definitions: new Map(all) };
};

export const loadReturner: Loader<FunctionDefinition> = async (file) => {
  const spec = new Map(await specsOf(file, shapes.returnerSpec)).get('default');
  if (!spec) throw new BrineError(`${file.label}: its definition must be the default export`);
  const definitions = new Map<string, FunctionDefinition>();
  for (const [name, take] of Object.entries({
    returner: spec.returner,
    event_return: spec.eventReturn,
  })) {
    if (!take) continue;
    const definition = defineFunction({
      summary: '',
      args: { given: anyValue },
      effect: 'changes-host',
      run: ({ given }, context) =>
        within(file, () => take(given, publishedContext(context, { file }))).then(() => null),
    });
    definitions.set(name, definition);
  }
  return { module: file.name, definitions };
};

export const loadTop: Loader<FunctionDefinition> = async (file) => {
  const spec = new Map(await specsOf(file, shapes.topSpec)).get('default');
  if (!spec) throw new BrineError(`${file.label}: its definition must be the default export`);
  const top = asFunction(file, 'top', {
    summary: '',
    args: { settings: anyValue },
    effect: 'reads-host',
    run: (args, context) => spec.assign(toPlain((args as { settings: Value }).settings), context),
  });
  return { module: file.name, definitions: new Map([['top', top]]) };
};

function planning(file: Extension, makePlan: Callable): StateDefinition['plan'] {
  const planned = (args: Arguments<Parameters>, context: Context): Promise<Plan> =>
    within(file, async () => {
      let looking = true;
      const published = publishedContext(context, { file, looking: () => looking });
      const plan = parseAs('the plan', shapes.plan, await makePlan(args, published));
      if (plan.kind === 'settled') return plan;
      const apply = async (): Promise<z.output<typeof shapes.applied>> => {
        looking = false;
        return parseAs("the action's result", shapes.applied, await plan.apply());
      };
      return { ...plan, apply: () => within(file, apply) };
    });
  const pending = (error: unknown): Plan => {
    if (!(error instanceof WouldAct)) throw error;
    return change(new Dict(), { would: error.comment, did: '' }, () => Promise.reject(error));
  };
  return (args, context) =>
    context.readOnly
      ? inDryRun(() => planned(args, context)).catch(pending)
      : planned(args, context);
}

export const loadStates: Loader<StateDefinition> = async (file) => {
  const definitions = new Map<string, StateDefinition>();
  for (const [name, spec] of await specsOf(file, shapes.stateSpec)) {
    const [plan, onWatch] = [
      planning(file, spec.plan),
      spec.onWatch && planning(file, spec.onWatch),
    ];
    const { summary, args } = spec;
    definitions.set(
      name,
      defineState({ summary, args, untrusted: true, locks: namedPath, plan, onWatch }),
    );
  }
  return { module: file.name, definitions };
};

const isCallable = (value: unknown): value is Callable => typeof value === 'function';

/** A grain module's `defineGrains` exports, and its plain functions of the grains so far. */
export async function grainCollectors(file: ModuleFile): Promise<Collector<ModuleHost>[]> {
  const exported = Object.entries(await loadExports(file)).filter(
    ([name, value]) => !name.startsWith('_') && (isCallable(value) || shapes.isDefinition(value)),
  );
  const text = readFileSync(file.path, 'utf8');
  return exported.map(([name, value]) => {
    const own = isCallable(value) ? value : parseAs(name, shapes.grainsSpec, value).collect;
    const at = text.indexOf(String(own));
    return {
      name,
      line: at === -1 ? undefined : text.slice(0, at).split('\n').length,
      collect: (soFar) =>
        within(file, async () => {
          const given =
            own === value ? toPlain(await soFar.grains.current()) : grainsContext(soFar);
          return toValue(await own(given));
        }),
    };
  });
}
